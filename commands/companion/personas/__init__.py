"""The system prompts of the companion, its worker and its retriever."""

from pathlib import Path


def persona(name: str) -> str:
    return Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8").strip()
