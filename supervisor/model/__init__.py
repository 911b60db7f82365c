"""The model deliberator: any OpenAI-compatible endpoint takes what no skill covers."""
