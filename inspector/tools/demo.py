"""The bundled demo: three small MCP servers with sample data, and scripts that run against them."""

from inspector.config.locations import helper_command, resource
from inspector.config.settings import GuardSettings, ServerSettings, Settings

_SERVERS = ("ci", "tracker", "web")


def demo_settings() -> Settings:
    program, *arguments = helper_command("inspector.tools.demo_server")
    servers = (ServerSettings(name, program, (*arguments, name), required=True) for name in _SERVERS)
    # Nothing in the demo has an effect, so nothing asks. It shows an unseen flow that nothing stopped.
    guard = GuardSettings(unseen_flow="allow", secret_flow="allow")
    return Settings(tuple(servers), ask_approval=False, guard=guard, built_in_tools=False)


def demo_scripts() -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted(resource("demo").glob("*.js"))]
