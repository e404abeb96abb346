from jupyter_skills.commands.result import Message


def test_backticks_become_code_and_all_else_stays_text():
    html = Message("Run `%skills fork <b>` for <i>a copy</i>.").html()
    assert "Run <code>%skills fork &lt;b&gt;</code> for &lt;i&gt;a copy&lt;/i&gt;." in html
