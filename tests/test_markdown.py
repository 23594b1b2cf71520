"""Messages read as they did in the chat."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import rules_core, rules_inline

from daymem.publish.day_pages import resume_command
from daymem.publish.markdown import fold, highlight, markdown_blocks, parser, to_html, typed_blocks


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup)).strip()


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        (r"For \(k \in \{1,2\}\):", r"k \in \{1,2\}"),
        (
            "So\n\\[\nM\n=\n\\begin{pmatrix} 1 \\\\ k \\end{pmatrix}\n\\]\nholds",
            "M\n=\n\\begin{pmatrix} 1 \\\\ k \\end{pmatrix}",
        ),
        ("1. 先算\n   $$\n   a\n\n   - b\n   $$", "a\n\n- b"),
        ("于是 $$a\n=\nb$$ 成立", "a\n=\nb"),
        ("面积是$a_1*b_1*c$。", "a_1*b_1*c"),
        (r"| $ x^2 $ |" + "\n|---|", "x^2"),
        (r"$$\begin{aligned}a&=1\\b&=50%\end{aligned}$$", r"\begin{aligned}a&=1\\b&=50%\end{aligned}"),
        (r"\(\text{<script>速度}\)", r"\text{<script>速度}"),
    ],
)
def test_a_formula_is_typeset_and_keeps_its_source(text, tex):
    shown = to_html(text)
    assert shown.count("<math") == 1 and "heading" not in shown and "<script" not in shown
    assert html.unescape(re.search("<annotation[^>]*>(.*)</annotation>", shown, re.DOTALL)[1]) == tex


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and $10, or $5-$10.",
        "价格$5，原价$10；另一个5$，原价10$",
        "From US$ 5 to US$ 10",
        "echo $HOME/$USER ${a}${b} $(pwd)/$(date)",
        r"\(\unknown{x}\)",
        r"$$\frac{1}$$",
        r"\(x^{2\)",
        r"\[\begin{tikzpicture}a\end{tikzpicture}\]",
        r"\(\href{javascript:x}{y}\)",
        r"\(\def\a{\a\a}\a\)",
    ],
)
def test_prices_variables_and_tex_that_does_not_convert_stay_as_they_were(text):
    assert "<math" not in to_html(text) and text_of(to_html(text)) == text


def test_code_and_escaped_brackets_hold_no_formula():
    assert text_of(to_html("`$a$` \\[1\\]\n```\n$$b$$\n```")) == "$a$ [1]\n$$b$$"


def test_bold_works_beside_chinese_punctuation():
    shown = to_html("**原因：**水太烫。请用**“温水”**和面，再放进**烤箱（不开火）**里。3 * 4 个 * 号")
    assert (
        re.findall("<strong>(.*?)</strong>", shown) == ["原因：", "“温水”", "烤箱（不开火）"]
        and "3 * 4 个 * 号" in shown
    )


def test_line_breaks_in_tables_bare_addresses_and_task_lists():
    shown = to_html(
        "|a<br>b|\n|-|\n\n见https://a.example/x_(1)?q=1，或 [https://b.example](https://b.example).\n- [x] 好\n- [ ] 没"
    )
    assert "a<br>" in shown and shown.count('type="checkbox"') == 2 and shown.count(" checked") == 1
    assert re.findall('href="(.*?)"', shown) == ["https://a.example/x_(1)?q=1", "https://b.example"]


def test_what_was_typed_is_shown_as_typed_apart_from_fences():
    typed = "torch\\__init__.py\n# load\n    a*b*c <b> &amp; $x$ `y`"
    first, code = typed_blocks(f"{typed}\n```python\nimport os\n```")
    assert text_of(first.html) == typed and '<span class="k">import</span>' in code.html


@pytest.mark.parametrize("blocks", [markdown_blocks, typed_blocks])
def test_a_long_text_opens_with_its_first_lines_and_loses_none(blocks):
    text = "\n\n".join(f"paragraph {number} " + "word " * 30 + "end" for number in range(40))
    opening, rest = fold(list(blocks(text)))
    assert "paragraph 0" in opening and "paragraph 9" in rest and text_of(opening + rest).split() == text.split()


@pytest.mark.parametrize(
    "code", ["int" + " " * 15_000 + "x", "a\n" * 9000, "/* \n" * 4000, "f(\n" * 6000, " \n" * 9000]
)
def test_odd_code_is_not_highlighted(code):
    assert highlight(code, "cpp") == "" and highlight("int main() { return 0; }", "cpp")


@pytest.mark.parametrize(
    ("session", "folder", "command"),
    [
        ("abc-1", "/w/it's $(x)", """cd '/w/it'"'"'s $(x)' && codex resume abc-1"""),
        ("abc-1", "C:/我的 ‘shop’", "cd -LiteralPath 'C:\\我的 ‘‘shop’’'; codex resume abc-1"),
        ("abc-1", "", "codex resume abc-1"),
        ("x; rm -rf ~", "/w", ""),
        ("--yolo", "/w", ""),
        ("abc", "/w\nrm x", ""),
    ],
)
def test_the_command_that_resumes_is_safely_quoted(session, folder, command):
    assert resume_command("codex resume", session, folder) == command


PIECES = [*"ab1_*[]()!<>&$\\`~-:=#|+@{}^%\n 中", "**", "~~", "![", "](https://a.b/c_d)", "&amp;", "<br>", "\n- ", "a_b"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_the_shortcuts_give_what_the_parsers_own_rules_would(text):
    plain = parser.__wrapped__()
    plain.core.ruler.at("inline", rules_core.inline)
    plain.inline.ruler.at("text", rules_inline.text)
    assert parser().render(text) == plain.render(text)
