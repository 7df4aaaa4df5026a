//! Which clouds the model sees, and which the loss sees.

use super::layout::Cloud;
use super::layout::names::is_a_place;
use crate::sample::clouds::{CloudRow, Role};

/// `rows` have their offsets and say whether they have origins.
pub fn assign(clouds: &[Cloud], rows: &mut [CloudRow]) {
    for (cloud, row) in clouds.iter().zip(rows.iter_mut()) {
        // Where there is only one cloud, a name such as `inputs` does not set it against any other.
        let hinted = cloud.hinted_role.filter(|_| clouds.len() > 1);
        // An empty cloud in a tuple is a future that was starved.
        let is_target =
            row.has_origins || row.holds_a_later_scan() || (row.rows == 0 && is_a_place(&row.name));
        row.role = cloud.stated_role.or(hinted).unwrap_or(if is_target {
            Role::Target
        } else {
            Role::Input
        });
    }
    if rows
        .iter()
        .any(|row| row.role == Role::Input && row.offsets.iter().any(|horizon| horizon.offset == 0))
    {
        return;
    }
    let has_pure_future = rows.iter().any(|row| {
        row.holds_a_later_scan() && row.offsets.iter().all(|horizon| horizon.offset > 0)
    });
    let has_input = rows.iter().any(|row| row.role == Role::Input);
    for (cloud, row) in clouds.iter().zip(rows).filter(|(cloud, _)| cloud.stated_role.is_none()) {
        let holds_the_present = row.offsets.iter().any(|horizon| horizon.offset == 0);
        let is_history = !row.offsets.is_empty() && !row.holds_a_later_scan();
        if has_pure_future
            && (holds_the_present || is_history)
            && cloud.hinted_role != Some(Role::Target)
        {
            row.role = Role::Input;
        } else if holds_the_present && !has_input {
            row.role = Role::Both;
        }
    }
}
