"""The commands that a client can run: explain a rule, list a budget's tools, preview a log."""

import asyncio
import logging
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from budgetlint.core.budget import Budget
from budgetlint.core.errors import BudgetError
from budgetlint.lint.secrets import masked_text, without_secrets
from budgetlint.runtimes.registry import kind_of
from budgetlint_lsp.analysis import preview
from budgetlint_lsp.convert import EXPLAIN
from budgetlint_lsp.session import Session, local_path

_NO_BUDGET = (
    "This file contains no budget, or more than one. Open an agent or settings, and try again."
)


def add_commands(server: LanguageServer, session: Session) -> None:
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_fault)

    @server.command(EXPLAIN)
    def explain_rule(name: str) -> None:
        from budgetlint.lint.catalogue import all_rules  # It imports every runtime's checks.

        if not (rule := all_rules().get(name)):
            raise _refusal("There is no such rule.")
        text = f"{rule.summary}. {rule.harm} For examples, run `budgetlint --explain {name}`."
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, text))

    @server.command("budgetlint.tools")
    def list_tools(uri: str) -> list[str]:
        return list(_budget(session, uri).tools())

    @server.command("budgetlint.preview")
    async def preview_log(uri: str, log_uri: str, tool: str) -> preview.LogPreview:
        log = local_path(log_uri) or Path(log_uri)
        try:
            return await asyncio.to_thread(preview.preview_log, _budget(session, uri), tool, log)
        except (BudgetError, OSError) as error:
            raise _refusal(f"No preview of {log.name}: {error}") from None


def _budget(session: Session, uri: str) -> Budget:
    view = session.view(uri)
    if not view or not (kind := kind_of(view.source, view.workspace)):
        raise _refusal(_NO_BUDGET, data="no-budget")
    try:
        budget = kind.budget(view.source, view.workspace)
    except (BudgetError, OSError) as error:
        raise _refusal(f"This file's budget is not known: {error}") from None
    if not budget:
        raise _refusal(_NO_BUDGET)
    for fault in budget.refusals:
        source = fault.span.source
        told = without_secrets(fault, masked_text(source, kind_of(source, view.workspace)))
        raise _refusal(f"The runtime would refuse this budget: {told.text}")
    return budget


def _refusal(message: str, data: str | None = None) -> JsonRpcException:
    return JsonRpcException(message, types.LSPErrorCodes.RequestFailed, data)


def _is_fault(record: logging.LogRecord) -> bool:
    """Whether to log a record. A refusal is an answer, and needs no traceback."""
    error = record.exc_info[1] if record.exc_info else None
    refusals = (types.LSPErrorCodes.RequestFailed, types.ErrorCodes.InvalidParams)
    return getattr(error, "code", None) not in refusals
