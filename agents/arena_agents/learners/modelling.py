"""Training the agent model. It has its own optimiser, and learns from its own loss alone."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from arena_agents.episodes import Episodes
from arena_agents.learners import losses
from arena_agents.learners.base import Metrics, Optimiser, masked_mean
from arena_agents.learners.replay import draw, draw_episodes
from arena_agents.networks.agent import AgentNetwork
from arena_agents.networks.layers import Packing

# A Gaussian could otherwise earn any likelihood by narrowing on actions that sit at a bound.
MIN_LOG_STD = -1.5


class Modelling(nn.Module):
    def __init__(self, agent: AgentNetwork) -> None:
        super().__init__()
        assert agent.model is not None
        self.settings = settings = agent.model.settings
        self.spec, self.seats = agent.team.spec, agent.team.seats
        self.agent, self.model = agent, agent.model
        self.weights = {
            "actions": settings.action_weight,
            "obs": settings.obs_weight,
            "rewards": settings.reward_weight,
            "prior": settings.prior_weight,
        }
        self.optimiser = Optimiser(agent.model.parameters(), settings.model_learning_rate, None)
        if self.spec.bounds is not None:
            self.bounds = nn.Buffer(torch.tensor(self.spec.bounds), persistent=False)

    def update(self, episodes: Episodes, annealed: float) -> Metrics:
        """A few steps on the newest episodes: older ones describe policies that no longer exist."""
        packs = self._draw(episodes)
        # Inputs and targets are made for all the steps at once, as each step is tiny.
        batch = episodes.take(torch.cat([rows for rows, _ in packs]))
        own = batch.of_seats(self.seats)
        features, truths = self.agent.perceive(own.obs), self._truths(batch, own)
        end = 0
        for rows, packing in packs:
            part, end = slice(end, end + len(rows)), end + len(rows)
            truth = {name: value[part] for name, value in truths.items()}
            latent, log_std, _ = self.model(features[part], own.last_actions[part], packing=packing)
            terms, shares = {}, truth["known"] / truth["known"].sum().clamp(min=1)
            if self.model.variational:
                prior = losses.kl_from_standard_normal(latent, log_std)
                terms["prior"] = masked_mean(prior, own.own[part])
                latent = latent + log_std.exp() * torch.randn_like(latent)
            decoded = self.model.decode(latent)
            for name, predicted in decoded.items():
                terms[name] = (self._loss(name, predicted, truth) * shares).sum()
            loss = torch.stack([self.weights[name] * term for name, term in terms.items()]).sum()
            self.optimiser.minimise(loss, annealed)

        metrics = {f"model/{name}_loss": term.detach() for name, term in terms.items()}
        if "actions" in decoded:
            metrics |= self._action_metrics(decoded["actions"].detach(), truth)
            if self.settings.action_loss == "kl":
                metrics["model/actions_loss"] = (
                    terms["actions"].detach() - metrics["model/true_entropy"]
                )
        return metrics

    def _draw(self, episodes: Episodes) -> list[tuple[Tensor, Packing | None]]:
        """The rows for each gradient step. A recurrent encoder needs whole episodes."""
        size, steps = self.settings.model_batch_size, range(self.settings.model_steps)
        if not self.agent.model_memory:
            transitions = episodes.steps_left.nonzero().squeeze(1)
            return [(draw(transitions, size), None) for _ in steps]
        own, starts = episodes.of_seats(self.seats), episodes.starts()
        return [own.pack(draw_episodes(own, starts, size), final=False) for _ in steps]

    def _truths(self, batch: Episodes, own: Episodes) -> dict[str, Tensor]:
        """What the modelled seats really saw, did and earned, each [R, N, K, ...]."""
        rows = torch.arange(len(batch.time), device=batch.time.device)[:, None, None]
        whose = rows, own.modelled.clamp(min=0)
        truths = {
            "known": batch.acted[whose] & (own.modelled >= 0) & own.own[..., None],
            "obs": batch.obs[..., : self.spec.obs_size][whose],
            "rewards": batch.rewards[whose],
        }
        taken, behaviour = batch.actions[whose], batch.behaviour[whose]
        use_distribution = self.settings.action_loss == "kl"
        if self.spec.continuous:
            mean, std = behaviour.chunk(2, dim=-1)
            truths["unpadded"] = unpadded = batch.legal[whose]
            taken = taken.clamp(*self.bounds)
            entropies = losses.gaussian_entropy(std.log()).nan_to_num(neginf=0)
            entropy = (entropies * unpadded).sum(dim=-1)
            target = mean.clamp(*self.bounds) if use_distribution else taken
            truths["std"] = std * use_distribution
        else:
            entropy = losses.entropy(behaviour)
            one_hot = functional.one_hot(taken, self.spec.action_size)
            target = behaviour.exp() if use_distribution else one_hot
        return truths | {"actions": target, "taken": taken, "entropy": entropy}

    def _loss(self, name: str, predicted: Tensor, truth: dict[str, Tensor]) -> Tensor:
        """[R, N, K]. KL and cross-entropy have one gradient, and differ only in their target."""
        if name != "actions":
            errors = (predicted - truth[name]).square()
            return errors.mean(dim=-1) if name == "obs" else errors
        if not self.spec.continuous:
            return losses.cross_entropy(truth["actions"], predicted.log_softmax(dim=-1))
        mean, log_std = _gaussian(predicted)
        errors = losses.gaussian_cross_entropy(truth["actions"], truth["std"], mean, log_std)
        return (errors * truth["unpadded"]).sum(dim=-1)

    def _action_metrics(self, predicted: Tensor, truth: dict[str, Tensor]) -> Metrics:
        known, taken = truth["known"], truth["taken"]
        metrics = {"model/true_entropy": masked_mean(truth["entropy"], known)}
        if self.spec.continuous:
            mean, log_std = _gaussian(predicted)
            entropy = (losses.gaussian_entropy(log_std) * truth["unpadded"]).sum(dim=-1)
            metrics["model/action_r2"] = _r2(mean[known], taken[known], truth["unpadded"][known])
        else:
            entropy = losses.entropy(predicted.log_softmax(dim=-1))
            metrics["model/action_accuracy"] = masked_mean(predicted.argmax(-1) == taken, known)
        return metrics | {"model/predicted_entropy": masked_mean(entropy, known)}


def _gaussian(predicted: Tensor) -> tuple[Tensor, Tensor]:
    mean, spread = predicted.chunk(2, dim=-1)
    return mean, MIN_LOG_STD + functional.softplus(spread + 1)


def _r2(guess: Tensor, taken: Tensor, counted: Tensor) -> Tensor:
    """Against always guessing the mean action. All are [R, A]."""
    blind = (taken * counted).sum(dim=0) / counted.sum(dim=0).clamp(min=1)
    error, spread = (masked_mean((each - taken).square(), counted) for each in (guess, blind))
    return 1 - error / spread
