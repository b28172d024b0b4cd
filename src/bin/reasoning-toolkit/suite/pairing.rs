//! Pairs expectations with calls, so that none of either is used twice.

/// The first of `count` things on one side that gets no partner among the `others`.
pub(super) fn first_unpaired(
    count: usize,
    others: usize,
    fits: impl Fn(usize, usize) -> bool,
) -> Option<usize> {
    unpaired(count, others, fits).next()
}

/// Those that get no partner. An earlier one never loses its own to a later one.
pub(super) fn unpaired(
    count: usize,
    others: usize,
    fits: impl Fn(usize, usize) -> bool,
) -> impl Iterator<Item = usize> {
    let mut taken_by = vec![None; others];
    (0..count).filter(move |&one| !assign(one, &fits, &mut taken_by, &mut vec![false; others]))
}

/// Gives `one` a partner of its own, if need be by moving others on.
fn assign(
    one: usize,
    fits: &impl Fn(usize, usize) -> bool,
    taken_by: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    (0..taken_by.len()).any(|partner| {
        let is_had = fits(one, partner)
            && !std::mem::replace(&mut tried[partner], true)
            && taken_by[partner].is_none_or(|other| assign(other, fits, taken_by, tried));
        if is_had {
            taken_by[partner] = Some(one);
        }
        is_had
    })
}
