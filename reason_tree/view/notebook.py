"""One result as a notebook shows it: the page, in a frame that can reach nothing outside."""

from html import escape
from io import StringIO

from rich.console import Console

from reason_tree.contract import Result
from reason_tree.trust.plugins import domain_if_installed
from reason_tree.view.html import page
from reason_tree.view.terminal import full_view


def bundle(result: Result) -> dict[str, str]:
    domain = domain_if_installed(result.domain)
    plain = StringIO()
    console = Console(file=plain, width=100, force_jupyter=False, color_system=None)
    console.print(full_view(result, domain), crop=False)
    text = plain.getvalue().removesuffix("\n")
    # Where frames are stripped, as in an untrusted notebook, the text is still there.
    frame = (
        f'<iframe title="reason-tree result" sandbox="allow-scripts allow-downloads" width="100%" '
        f'height="760" style="border: 0" srcdoc="{escape(page(result, domain))}"></iframe>'
        f"<details><summary>As text</summary><pre>{escape(text)}</pre></details>"
    )
    return {"text/plain": text, "text/html": frame}
