//! Counts and yes-or-no values, as people and spreadsheets write them.

use unicode_normalization::UnicodeNormalization;

use super::{columns::plain, quoted};

const MOST_COUNT: f64 = 1e13;

/// Whether a cell that should hold a number or a date says that there is none.
pub fn is_blank(cell: &str) -> bool {
    ["", "-", "–", "—", "n/a", "na", "none", "null", "never"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Counts are whole, so `1.204` and `1,204` both mean the same.
pub fn count(cell: &str) -> Result<Option<i64>, String> {
    if is_blank(cell) {
        return Ok(None);
    }
    let number = cell.parse::<u64>().map(|number| number as f64).ok().or_else(|| {
        let text: String = cell.nfkc().collect();
        ungrouped(&text).unwrap_or(text).replace(',', ".").parse().ok()
    });
    let whole = number.filter(|number| number.fract() == 0.0 && (0.0..=MOST_COUNT).contains(number));
    whole.map(|number| Some(number as i64)).ok_or_else(|| format!("{} is not a count, such as 1204.", quoted(cell)))
}

/// The number without its thousands separators, if it has them.
fn ungrouped(text: &str) -> Option<String> {
    let separator = text.chars().find(|c| !c.is_ascii_digit()).filter(|c| ",. '’".contains(*c))?;
    let whole = text.split(|c| c != separator && ",.".contains(c)).next()?;
    let (first, groups) = whole.split_once(separator)?;
    let is_group = |group: &str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    ((1..=3).contains(&first.len()) && !first.starts_with('0') && groups.split(separator).all(is_group))
        .then(|| text.replace(separator, ""))
}

/// None if the cell says neither.
pub fn flag(cell: &str) -> Option<bool> {
    match plain(cell).as_str() {
        "true" | "yes" | "y" | "1" | "on" | "enabled" | "active" => Some(true),
        "false" | "no" | "n" | "0" | "off" | "disabled" | "inactive" | "deactivated" | "deleted" | "blocked" => {
            Some(false)
        }
        "banned" | "paused" | "expired" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    #[test]
    fn a_count_is_read_in_any_spelling() {
        for cell in
            ["1204", "1,204", "1.204", "1\u{A0}204", "1'204", "1204.0", "1,204.00", "1.204,0", "1.204E+3", "１２０４"]
        {
            assert_eq!(count(cell), Ok(Some(1204)), "{cell}");
        }
        assert_eq!([count("1.234.567"), count("n/a")], [Ok(Some(1_234_567)), Ok(None)]);
    }

    #[test]
    fn what_is_no_count_is_refused() {
        for cell in ["12.5", "1,20", "0.204", "-3", "NaN", "inf", "1e30", "about 12", "#REF!"] {
            assert!(count(cell).is_err(), "{cell}");
        }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn any_text_is_a_count_in_range_or_is_refused(cell in prop_oneof![jumble("0¦1¦000¦,¦.¦ ¦’¦e¦-¦１"), "[0-9,.e’-]{1,9}"]) {
            prop_assert!(count(&cell).ok().flatten().is_none_or(|count| (0..=MOST_COUNT as i64).contains(&count)));
        }

        #[test]
        fn a_grouped_count_is_read_back(number in 0..10_000_000_000_u64, separator in "[,. '’\u{A0}]") {
            let cell = indicatif::HumanCount(number).to_string().replace(',', &separator);
            prop_assert_eq!(count(&cell), Ok(Some(number as i64)));
        }
    }
}
