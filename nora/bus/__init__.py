"""The bus: effector calls over a private MQTT broker."""
