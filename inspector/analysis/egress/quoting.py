"""Takes the secrets out of the text that flows quote, whether or not they leave the machine."""

from collections.abc import Callable
from dataclasses import replace

from inspector.analysis.egress.listing import result_sources
from inspector.analysis.egress.secret_flows import HIDDEN, SecretTracker, may_spell_secret
from inspector.analysis.flows.flow import Flow
from inspector.timeline.recording import Recording


def secret_hider(recording: Recording, secrets: SecretTracker | None = None) -> Callable[[Flow], Flow]:
    """Gives a flow whose `text` holds no secret of its source, whole or in part. `secrets` learns those."""
    sources = {source.call: source for _, source in result_sources(recording)}
    tracker = secrets or SecretTracker()

    def hide(flow: Flow) -> Flow:
        source = sources.get(flow.from_call)
        if not flow.text or not source or not (source.file or may_spell_secret(flow.text)):
            return flow
        tracker.search([source])
        is_secret = source.file or any(flow.text.strip() in secret for secret in source.secrets)
        return replace(flow, text=HIDDEN if is_secret else tracker.hidden(flow.text))

    return hide
