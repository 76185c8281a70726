from engine.learning.guide import fit_guide
from engine.learning.second_look import second_look
from tests.engine.makers import sample


def test_mistakes_of_both_kinds_come_first_and_answered_pairs_never():
    pool, truth, labels, _ = sample("products")
    free = pool.pairs.without(labels.pairs)
    missed, wrong = free[truth.find(free) >= 0][::20][:10], free.without(truth)[::200][:10]
    ranked = second_look(pool, fit_guide(pool, labels).on_pool(), truth.without(missed) + wrong, labels.pairs)
    assert len(ranked) == len(free)
    assert (ranked[:25].find(missed) >= 0).sum() >= 8 and (ranked[:25].find(wrong) >= 0).sum() >= 8
