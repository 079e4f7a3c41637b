"""Sentences about the service itself: its configuration, its bridges, and erased text."""

from eventstore.events import nodes, texts
from projections.language import _
from projections.views.hosts import host_name
from projections.views.phrases import (
    Text,
)
from projections.views.sentences import sentence


@sentence.register
def _node(event: nodes.PolicyLoaded | nodes.BridgeConnected | nodes.BridgeLeft, text: Text, zone: str) -> str:
    match event:
        case nodes.PolicyLoaded():
            return _("wakeledger {version} loaded its configuration.").format(version=event.product_version)
        case nodes.BridgeConnected():
            return _("{host} {version} connected ({profile}).").format(
                host=host_name(event.host_kind), version=event.host_version, profile=event.profile
            )
        case nodes.BridgeLeft(unloaded=True):
            return _("The bridge was unloaded while its host went on running.")
        case nodes.BridgeLeft():
            return _("A bridge went silent.") if event.silent else _("A bridge disconnected.")


@sentence.register
def _erased(event: texts.TextErased, text: Text, zone: str) -> str:
    return _("Texts erased: {n}.").format(n=len(event.slots))
