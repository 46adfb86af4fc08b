"""The built-in tools as a script sees them: names, descriptions and schemas, and which of them are on offer."""

import os
from typing import Any

from inspector.config.settings import Settings
from inspector.runtime.tool_source import Tool
from inspector.timeline.text import dump_json
from inspector.tools.schemas.cleaning import Schema
from inspector.tools.schemas.typescript import described, render_type


def _text(description: str, *choices: str) -> Schema:
    return {"type": "string", "description": description, **({"enum": list(choices)} if choices else {})}


def _whole(description: str) -> Schema:
    return {"type": "integer", "minimum": 0, "description": description}


def _flag(description: str) -> Schema:
    return {"type": "boolean", "description": description}


def _list(description: str, items: Schema) -> Schema:
    return {"type": "array", "items": items, "description": description}


def _object(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _tool(name: str, text: str, takes: Schema | None, gives: Schema | None = None, **traits: Any) -> Tool:
    parameter = f"args: {render_type(takes)}" if takes else "input: string"
    declaration = f"declare const tools: {{ {name}({parameter}): Promise<{render_type(gives)}>; }};"
    return Tool(
        name,
        described(text, declaration),
        freeform=takes is None,
        input_schema=dump_json(takes) if takes else None,
        output_schema=dump_json(gives) if gives else None,
        **traits,
    )


_OUTPUT_LIMIT = _whole("Cuts the middle out of longer output. Without it, up to 1 MiB is kept.")
_SHELL_RESULT = _object(
    "output",
    "wall_time_seconds",
    chunk_id=_text("Names this piece of output."),
    exit_code=_whole("Present once the command has ended."),
    original_token_count=_whole("About how many tokens the output had before any cut."),
    output=_text("New output: stdout and stderr together."),
    session_id=_whole("Present while the command runs. Pass it to write_stdin."),
    wall_time_seconds={"type": "number", "description": "How long this call waited."},
)
_SHELL = (
    _tool(
        "exec_command",
        "Runs a shell command. One that outlasts the wait keeps running, and gives a session_id. "
        "A non-zero exit code does not reject.",
        _object(
            "cmd",
            cmd=_text("The command line."),
            workdir=_text("Where to run it, from the working directory."),
            shell=_text("bash, zsh or sh, in place of the user's shell."),
            login=_flag("Whether the shell reads its login profile. It does unless the configuration forbids it."),
            tty=_flag("Gives the command a terminal, so that write_stdin can type into it."),
            yield_time_ms=_whole("How long to wait for the end: from 250 to 30000, and 10000 by default."),
            max_output_tokens=_OUTPUT_LIMIT,
            sandbox_permissions=_text(
                "require_escalated asks the user to let it run outside the sandbox.", "use_default", "require_escalated"
            ),
            justification=_text("With require_escalated: why, in words for the user."),
            prefix_rule=_list("Accepted and ignored: every wider run is asked about.", {"type": "string"}),
        ),
        _SHELL_RESULT,
        parallel=True,
    ),
    _tool(
        "write_stdin",
        "Types into a running command, or only waits for it, and gives its new output.",
        _object(
            "session_id",
            session_id=_whole("As exec_command gave it."),
            chars=_text("What to type. Without a tty, only \\u0003 (interrupt) is possible."),
            yield_time_ms=_whole("How long to wait: from 250 to 30000 after typing, else from 5000 to 300000."),
            max_output_tokens=_OUTPUT_LIMIT,
        ),
        _SHELL_RESULT,
        parallel=True,
    ),
)
_FILES = (
    _tool(
        "apply_patch",
        "Adds, changes, moves and deletes text files: all of the patch, or none of it. Takes one string:\n\n"
        "*** Begin Patch\n*** Add File: new.txt\n+a line\n*** Update File: old.txt\n*** Move to: renamed.txt\n"
        "@@ an earlier line, if needed\n context\n-removed\n+added\n*** Delete File: gone.txt\n*** End Patch",
        None,
    ),
    _tool(
        "view_image",
        "Reads a PNG, JPEG, GIF or WebP file. Pass the result to image().",
        _object("path", path=_text("The file, from the working directory.")),
        _object("image_url", image_url=_text("The file as a data: URL.")),
        read_only=True,
        parallel=True,
    ),
)
_STEP = _object(
    "step", "status", step=_text("What to do."), status=_text("How far it is.", "pending", "in_progress", "completed")
)
_PLAN = _tool(
    "update_plan",
    "Notes the plan of work. It is recorded, and has no other effect.",
    _object("plan", plan=_list("All the steps, in order.", _STEP), explanation=_text("Why the plan changed.")),
    read_only=True,
)
_PAGE = _object(
    server=_text("One MCP server. Without it, all pages of all servers are listed."),
    cursor=_text("The nextCursor of that server's previous page."),
)
_RESOURCES = tuple(
    _tool(name, text, takes, read_only=True, parallel=True)
    for name, text, takes in (
        ("list_mcp_resources", "Lists the resources of MCP servers, as JSON text.", _PAGE),
        ("list_mcp_resource_templates", "Lists the resource templates of MCP servers, as JSON text.", _PAGE),
        (
            "read_mcp_resource",
            "Reads one resource of an MCP server, as JSON text.",
            _object("server", "uri", server=_text("Its name in the configuration."), uri=_text("The resource.")),
        ),
    )
)
_QUERY = _object(
    "q",
    q=_text("What to search for."),
    recency=_whole("Only results of the last so many days."),
    domains=_list("Only results from these domains.", {"type": "string"}),
)
_REFERENCE = _text("A reference from an earlier result, or a URL.")
_SEARCH = _tool(
    "web__run",
    "Searches and reads the web through the model provider. Gives one string, also when the request fails.",
    _object(
        search_query=_list("Searches for pages.", _QUERY),
        image_query=_list("Searches for images.", _QUERY),
        open=_list("Opens pages.", _object("ref_id", ref_id=_REFERENCE, lineno=_whole("The line to start at."))),
        click=_list("Follows links.", _object("ref_id", "id", ref_id=_REFERENCE, id=_whole("The link's number."))),
        find=_list("Finds text in pages.", _object("ref_id", "pattern", ref_id=_REFERENCE, pattern=_text("The text."))),
        screenshot=_list(
            "Pictures pages of a PDF.", _object("ref_id", "pageno", ref_id=_REFERENCE, pageno=_whole("From 0."))
        ),
        response_length=_text("How much text to give.", "short", "medium", "long"),
    ),
    read_only=True,
    parallel=True,
)


def built_in_tools(settings: Settings) -> list[Tool]:
    if not settings.built_in_tools:
        return []
    missing = missing_tools(settings)
    tools = (*_SHELL, *_FILES, _PLAN, _SEARCH, *_RESOURCES)
    return [tool for tool in tools if tool.name not in missing]


def missing_tools(settings: Settings) -> dict[str, str]:
    """The tools that the settings leave out, each with the way to get it."""
    missing: dict[str, str] = {}
    if not settings.shell.enabled:
        missing |= {tool.name: "Remove shell_tool = false from [features] in the configuration." for tool in _SHELL}
    if not settings.view_image:
        missing["view_image"] = "Remove view_image = false from [features] or [tools] in the configuration."
    if not settings.update_plan:
        missing[_PLAN.name] = "As in Codex, it needs enabled = true under [tools.update_plan] in the configuration."
    if advice := _search_advice(settings):
        missing[_SEARCH.name] = advice
    return missing if settings.built_in_tools else {}


def _search_advice(settings: Settings) -> str | None:
    sign_in = "A ChatGPT sign-in has no key that the inspector may use."
    if not settings.search:
        return (
            "Web search needs a provider and its API key. In the configuration, set standalone_web_search = true under "
            '[features], and leave web_search other than "disabled". Then start the inspector with OPENAI_API_KEY set, '
            f"or name another provider in model_provider. {sign_in}"
        )
    if not (provider := settings.search.provider):
        return (
            "The provider that model_provider names offers no search. Its table under [model_providers] needs "
            "base_url, env_key and supports_standalone_web_search = true."
        )
    variable = provider.bearer_token_env_var
    if variable and not os.environ.get(variable, "").strip():
        # A key pasted in place of the variable's name must not be repeated.
        named = variable if variable.isidentifier() and variable.isupper() else "the variable that env_key names"
        return f"The provider {provider.name} has no API key. Start the inspector with {named} set. {sign_in}"
    return None
