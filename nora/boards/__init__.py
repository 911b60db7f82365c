"""Boards are data. Skills make and read them; the display surface keeps and draws them."""
