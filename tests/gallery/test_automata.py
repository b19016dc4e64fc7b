from helpers import quick


def test_a_machine_without_errors_predicts_the_cycle_for_ever():
    result, sequence = quick({"problem": "automaton"}), "101110011101" * 50
    state, predicted = 0, ""
    for symbol in sequence[:-1]:
        output, state = result.best[str(state)][symbol]
        predicted += output
    assert result.best_value == 0 and predicted == sequence[1:]
