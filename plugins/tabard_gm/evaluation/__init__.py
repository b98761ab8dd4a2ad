"""`tabard gm-eval`: short scenes, played with the configured model and judged by the store and the dice."""
