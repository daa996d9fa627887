"""Part the thinking that a model writes into its text from what it says to the user."""

import re

_NAME = r"(?i:(?:\w{1,8}:)?think(?:ing)?|thoughts?|reasoning|analysis|scratchpad)"
_ASSISTANT = r"(?:<\|start\|>assistant)?"
_WRAPPERS = (  # The patterns that open and close thinking.
    (f"<{_NAME}>", rf"<[/\\]{_NAME}>"),
    (r"\[(?:THINK|think|THINKING|THOUGHT)\]", r"\[/(?:THINK|think|THINKING|THOUGHT)\]"),
    ("◁think▷", "◁/think▷"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (
        rf"{_ASSISTANT}<\|channel\|>analysis(?:<\|message\|>)?",
        rf"{_ASSISTANT}<\|channel\|>final(?: ?<\|constrain\|>\w+)?(?:<\|message\|>)?",
    ),
    (r"\AThinking\.\.\.\n(?=[\s\S]*done thinking)", r"\.\.\.done thinking\."),
    (r"\AHere are my reasoning steps:(?=[\s\S]*\[BEGIN FINAL)", r"\[BEGIN FINAL RESPONSE\]"),
    (r"\Aanalysis(?=[A-Z])", "assistantfinal"),  # The same, where a server drops special tokens.
)
_OPENS, _CLOSES = map("|".join, zip(*_WRAPPERS, strict=True))
_FRAMES = (
    r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE|return|end)\|>|\[END FINAL RESPONSE\]"
)
"""Tokens around the visible text, which are dropped."""
_TAG = re.compile(
    r"(?=[`<\[◁.]|\A|assistantfinal)"  # To try every wrapper at every letter would be slow.
    rf"(?:(?P<spoken_of>(?<!`)`(?:{_OPENS}|{_CLOSES})`|(?:{_OPENS}|{_CLOSES}) tags?\b)"
    rf"|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|{_FRAMES})"
)
_FOLDED = re.compile(r'\A\s*<details type="reasoning"[^>]*>(.*?)(?:</details>|\Z)', re.S)
"""Thinking as chat pages save it. Any other closing ``details`` tag is text."""
_ANSWER_SECTION = re.compile(r"(?:^|(?<=\\n))[ \t]*<answer>[^<]{1,4000}</answer>\W*\Z", re.M)
"""An answer that begins the last line. Some models spell out their line breaks."""


def split_thinking(text: str) -> tuple[str, str]:
    """Return (thinking, visible text) of a reply that may hold thinking in any usual wrapper.

    Thinking that is never closed runs to the end, or to an ``<answer>`` section with which the
    reply ends. A closing tag alone ends thinking that began with the reply, for a chat template may
    have written the opening tag into the prompt.
    """
    text = _FOLDED.sub(r"<think>\1</think>", text, count=1)
    thinking: list[str] = []
    visible: list[str] = []
    opened: list[str] = []
    start, end_of_text = 0, len(text.rstrip())
    for tag in _TAG.finditer(text):
        if tag["spoken_of"]:
            continue
        (thinking if opened else visible).append(text[start : tag.start()])
        start = tag.end()
        if tag["opens"] and tag[0] not in opened:
            opened.append(tag[0])
        elif tag["closes"] and opened:
            opened.pop()
        elif tag["closes"] and (start < end_of_text or not thinking):  # Else it was repeated.
            thinking += visible
            visible = []
    if not start:
        return "", text
    if opened:
        section = _ANSWER_SECTION.search(text, start)
        end = section.start() if section else len(text)
        thinking.append(text[start:end])
        start = end
    visible.append(text[start:])
    shown = "\n".join(part for part in visible if part.strip())
    return "\n\n".join(filter(None, map(str.strip, thinking))), shown.lstrip()
