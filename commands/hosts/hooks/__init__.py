"""One adapter for the hosts that have hooks and no resident bridge. Each such host supplies a `Dialect`.

The host runs `client.py` at each event, which posts the event to the service and prints the answer. The
service does the rest: it numbers the turns, reads in the host's transcript what the hooks leave out, and
calls the same deciders as a bridge does. Our tools reach the model through `mcp_server`.
"""
