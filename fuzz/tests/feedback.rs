//! Feedback, with a command that changes only what one feature makes.

use std::time::Duration;

use thimble_fuzz::campaign::{Source, Steered};
use thimble_fuzz::generator::Generator;
use thimble_fuzz::{External, Features};

const FIRST_STEERED: u64 = 2048;

fn steered(command: &str) -> Steered {
    Steered::new(Generator::default(), [External::new(command, Duration::from_secs(100))])
}

#[test]
fn what_the_optimizer_changes_becomes_frequent_and_nothing_starves() {
    let (command, usual) = ("sed 's/ = udiv / = sdiv /; s/ = urem / = srem /'", Generator::default());
    let text = |source: &dyn Source, number| source.case(1, number).module.to_string();
    let source = steered(command);
    assert_eq!(text(&source, FIRST_STEERED - 1), text(&usual, FIRST_STEERED - 1));
    assert!(source.learned().is_empty());
    let cases = |source: &dyn Source| Vec::from_iter((FIRST_STEERED..FIRST_STEERED + 20).map(|it| text(source, it)));
    assert_ne!(cases(&source), cases(&usual));
    let percents = &source.learned()[command][0];
    assert!(percents["division"] > usual.percent(Features::DIVISION) + 20, "{percents:?}");
    assert!(Features::all().iter().all(|feature| 2 * percents[&feature.to_string()] >= usual.percent(feature)));
    // Another shard learns the same.
    assert_eq!(cases(&steered(command)), cases(&source));
}

#[test]
fn a_campaign_that_resumes_keeps_what_it_has_learned() {
    let source = steered("exit 1");
    source.recall(&[("exit 1".to_owned(), vec![[("floats".to_owned(), 100)].into()])].into());
    assert!((FIRST_STEERED..FIRST_STEERED + 20).all(|it| source.case(1, it).features.contains(Features::FLOATS)));
}
