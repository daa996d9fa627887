"""Show a ChessQA question with what the audit finds amiss in it."""

from chesseval.core.attempt import Attempt
from chesseval.site.pages import ItemView
from chesseval.site.presenter import Presenter
from chesseval.suites.chessqa import audit


class ChessQAPresenter(Presenter):
    """Adds the audit's findings to a question's page."""

    def item_view(self, attempt: Attempt) -> ItemView:
        view, item = super().item_view(attempt), attempt.item
        for kind, reason in audit.findings(item):
            faulty = isinstance(kind, audit.KeyFault)
            view.findings.append(("Fault in the key" if faulty else "Audit flag", reason))
            if faulty:
                view.audited_key = " or ".join(audit.right_answers(item))
        return view
