"""The client's calls about a customer as a whole."""

from nextbasket.api.outputs.users import Merged, UserExport
from nextbasket.client.connection import Connection, path_of


class UserCalls(Connection):
    def export_user(self, user_id: str) -> UserExport:
        return self._fetch(UserExport, "GET", path_of("users", user_id))

    def forget_user(self, user_id: str) -> None:
        self._send("DELETE", path_of("users", user_id))

    def merge_users(self, *, guest_id: str, account_id: str) -> Merged:
        return self._fetch(Merged, "POST", path_of("users", account_id, "merge"), {"from_user_id": guest_id})

    def mute_item(self, user_id: str, item_id: str) -> None:
        self._send("PUT", path_of("users", user_id, "muted", item_id))

    def unmute_item(self, user_id: str, item_id: str) -> None:
        self._send("DELETE", path_of("users", user_id, "muted", item_id))
