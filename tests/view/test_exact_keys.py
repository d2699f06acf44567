from arena import load_scenario
from arena.view.play.session import PlaySession


def test_in_a_kitchen_each_press_is_one_action_and_only_walking_repeats(drive):
    game = PlaySession(load_scenario("overcooked-ring"), "random")

    def script(hands):
        while game.countdown > 0:
            yield 0.1
        for key in ("left", "up", "right", "space", "down", "space"):  # all within one step
            hands.tap(key)
        yield from [0.1] * 10
        for key, frames in (("left", 4), ("space", 10), ("right", 16)):
            hands.down(key)
            yield from [0.05] * frames
            hands.up(key)
            yield 0.1

    drive(game, script, size=(480, 270))
    taken = "".join("nsew.!"[action] for action in game.episodes[0].actions[:, game.seat])
    assert taken.replace(".", "").startswith("wne!s!" + "w" + "!" + "eee")
