"""The page, on a laptop or as a Hugging Face Space."""

import explorer

if __name__ == "__main__":
    explorer.launch()
