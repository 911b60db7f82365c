"""Downloading the pretrained models and putting them in the form that Nora loads."""
