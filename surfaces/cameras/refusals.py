"""Which logins were refused, so that they are not sent again until a camera locks Nora out."""

import time

from nora.listed import Listed
from nora.surface import Surface
from surfaces.cameras.camera import Camera


class Refusals:
    """Any edit of the inventory lifts a hold: a stored hash of the password could be cracked."""

    def __init__(self, surface: Surface, folder: str, inventory: Listed[Camera]) -> None:
        self._surface, self._folder, self._inventory = surface, folder, inventory

    def holds(self, camera: Camera, seconds: float) -> bool:
        refusal = self._surface.belief(f"{self._folder}/{camera.name}")
        unedited = refusal and refusal["inventory"] == self._inventory.edited_at
        return bool(seconds and unedited and time.time() - refusal["at"] < seconds)

    def note(self, camera: Camera, refused: bool) -> None:
        surface, key = self._surface, f"{self._folder}/{camera.name}"
        if refused and camera.has_login:
            surface.believe(key, {"at": time.time(), "inventory": self._inventory.edited_at})
        elif surface.belief(key):
            surface.cell.delete(f"world/{surface.name}/{key}")
