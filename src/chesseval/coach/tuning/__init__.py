"""Fine-tuning: pairs from games, and a LoRA adapter from pairs."""
