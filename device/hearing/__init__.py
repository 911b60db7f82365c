"""From the microphone's samples to words, and to who said them."""
