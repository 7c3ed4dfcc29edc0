"""What a model's files say of how to use it, in the formats of transformers and sentence-transformers."""

from textlode.encoders.families import ROBERTAS, task_of
from textlode.encoders.sources import CONFIG, ModelFiles

_USUAL_LENGTH = 512


class Settings:
    def __init__(self, files: ModelFiles) -> None:
        config = self.config = files.settings(CONFIG)
        self.task = task_of(config)
        names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        self.labels = [] if self.task == "embed" else [str(names[key]) for key in sorted(names, key=int)]
        self.multilabel = config.get("problem_type") == "multi_label_classification" or len(self.labels) == 1

        # RoBERTa numbers positions from just past its padding token.
        padded = config.get("model_type") in (*ROBERTAS, "mpnet")
        self.first_position = config.get("pad_token_id", 1) + 1 if padded else 0
        positions = config.get("max_position_embeddings", _USUAL_LENGTH + self.first_position) - self.first_position
        sentence = files.settings("sentence_bert_config.json")
        asked = sentence.get("max_seq_length") or files.settings("tokenizer_config.json").get("model_max_length")
        self.length = int(min(positions, asked or positions))
        self.lowercase = bool(sentence.get("do_lower_case"))

        usage = files.settings("config_sentence_transformers.json")
        prompts = usage.get("prompts") or {}
        default = prompts.get(usage.get("default_prompt_name")) or ""
        self.query_prompt: str = prompts.get("query") or default
        self.prompt: str = next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), default)
