"""A decoder-only transformer with random weights, in bfloat16."""

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

LAYERS, WIDTH, HEADS, HIDDEN, VOCABULARY = 8, 2048, 16, 5632, 8192
PROMPTS, PROMPT_LENGTH = 4, 2048
SEQUENCES, CONTEXT = 8, 256
PREFILL_TOKENS = PROMPTS * PROMPT_LENGTH


def random(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def weights(outputs: int, inputs: int) -> torch.Tensor:
    return random(outputs, inputs) * inputs**-0.5


def normalise(state: torch.Tensor) -> torch.Tensor:
    return functional.rms_norm(state, (WIDTH,), eps=1e-5)


class Layer:
    def __init__(self) -> None:
        self.attention_in, self.attention_out = weights(3 * WIDTH, WIDTH), weights(WIDTH, WIDTH)
        self.up, self.down = weights(2 * HIDDEN, WIDTH), weights(WIDTH, HIDDEN)
        self.cache = random(2, SEQUENCES, HEADS, CONTEXT, WIDTH // HEADS)

    def forward(self, state: torch.Tensor, *, decoding: bool) -> torch.Tensor:
        batch, length, _ = state.shape
        projected = functional.linear(normalise(state), self.attention_in)
        heads = projected.view(batch, length, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        queries, keys, values = heads
        if decoding:
            # The new token always takes the cache's last place, so every step costs the same.
            self.cache[:, :, :, -1:] = heads[1:]
            keys, values = self.cache
        attended = functional.scaled_dot_product_attention(
            queries, keys, values, is_causal=not decoding
        )
        merged = attended.transpose(1, 2).reshape(batch, length, WIDTH)
        state = state + functional.linear(merged, self.attention_out)
        gate, signal = functional.linear(normalise(state), self.up).chunk(2, dim=-1)
        return state + functional.linear(functional.silu(gate) * signal, self.down)


class Transformer:
    """Prefill and decode share the weights, and nothing that either writes."""

    def __init__(self) -> None:
        torch.manual_seed(0)
        self.embedding, self.head = random(VOCABULARY, WIDTH), weights(VOCABULARY, WIDTH)
        self.layers = [Layer() for _ in range(LAYERS)]
        self.prompts = torch.randint(VOCABULARY, (PROMPTS, PROMPT_LENGTH), device="cuda")
        self.tokens = torch.randint(VOCABULARY, (SEQUENCES, 1), device="cuda")
        torch.cuda.synchronize()

    def next_tokens(self, tokens: torch.Tensor, *, decoding: bool) -> torch.Tensor:
        state = functional.embedding(tokens, self.embedding)
        # Flash attention's grid follows the problem, so it needs no word of the SM count.
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            for layer in self.layers:
                state = layer.forward(state, decoding=decoding)
        return functional.linear(normalise(state[:, -1:]), self.head).argmax(dim=-1)

    def prefill(self) -> None:
        self.next_tokens(self.prompts, decoding=False)

    def decode(self) -> None:
        self.tokens.copy_(self.next_tokens(self.tokens, decoding=True))
