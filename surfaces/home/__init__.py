"""The home, over the household's MQTT broker."""
