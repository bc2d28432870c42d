"""Counting what the worker of a built site holds on to."""

EXPOSE_PYODIDE = """
import sys
if sys.platform == "emscripten":
    js, pyodide_js = __import__("js"), __import__("pyodide_js")
    js.pyodide = pyodide_js
"""
"""For an agent file, so that `memory_of` can reach its interpreter."""


def talk(page, turns):
    """Run `turns` prompts in one worker, each in a new chat."""
    page.evaluate(
        """async (turns) => {
            const chat = document.querySelector("pagehand-chat");
            for (let turn = 0; turn < turns; turn++) {
                await chat.newChat();
                await new Promise((resolve) => {
                    chat.addEventListener("pagehand-answer", resolve, { once: true });
                    chat.send("What is 1 + 2?");
                });
            }
        }""",
        turns,
    )


def memory_of(page):
    return page.workers[-1].evaluate("""async () => {
        // A chat is closed a moment after its answer.
        const open = `import gc
any(type(each).__name__ == "Host" and each._chats for each in gc.get_objects())`;
        while (pyodide.runPython(open)) await new Promise((resolve) => setTimeout(resolve, 20));
        const objects = pyodide.runPython("import gc; gc.collect(); len(gc.get_objects())");
        const { _hiwire_num_refs, _sbrk, HEAP8 } = pyodide._module;
        return { references: _hiwire_num_refs(), objects, heap: HEAP8.length, used: _sbrk(0) };
    }""")
