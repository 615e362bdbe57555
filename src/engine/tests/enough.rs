//! `--quorum` and `--skip-after`: a gate that opens without all of its targets.

use super::*;

fn quorum(count: usize) -> Policy {
    Policy {
        quorum: Some(count),
        ..defaults()
    }
}

fn skip_after(millis: u64) -> Policy {
    Policy {
        skip_after: Some(ms(millis)),
        ..defaults()
    }
}

fn skipped(ran: &FinishedRun) -> Vec<bool> {
    ran.summary
        .targets
        .iter()
        .map(TargetState::is_skipped)
        .collect()
}

#[test]
fn a_quorum_must_be_ready_together() {
    let up = polled(&[(0, Ready)]);
    let late = polled(&[(700, Ready)]);
    let down = polled(&[]);
    assert_eq!(
        run(quorum(2), &[&up, &late, &down], 5_000),
        (Outcome::Ready, 700)
    );
    let gone = polled(&[(0, Ready), (500, Absent)]);
    assert_eq!(
        run(quorum(2), &[&gone, &late, &down], 5_000),
        (Outcome::Timeout, 5_000)
    );
}

#[test]
fn a_gate_fails_once_too_few_are_left_for_its_quorum() {
    let up = polled(&[(0, Ready)]);
    let late = polled(&[(700, Ready)]);
    let failed = polled(&[(0, Failed)]);
    let fails_later = polled(&[(300, Failed)]);
    assert_eq!(
        run(quorum(2), &[&failed, &up, &late], 5_000),
        (Outcome::Ready, 700)
    );
    assert_eq!(
        run(quorum(2), &[&failed, &up, &fails_later], 5_000),
        (Outcome::Failed, 300)
    );
}

#[test]
fn the_time_to_skip_counts_from_the_start_of_the_stage() {
    let silent = TargetScript {
        timeline: vec![(0, None)],
        ..TargetScript::default()
    };
    let stages = [
        vec![(defaults(), vec![polled(&[(700, Ready)])])],
        vec![(skip_after(1_000), vec![silent, polled(&[(0, Ready)])])],
        vec![(defaults(), vec![polled(&[(0, Ready)])])],
    ];
    let ran = run_with(&stages, Some(9_000), false, None);
    assert_eq!(
        (ran.outcome, ran.record.stages_begun.clone()),
        (Outcome::Ready, vec![0, 700, 1_700])
    );
    assert_eq!(skipped(&ran), [false, true, false, false]);
}

#[test]
fn the_other_gates_of_the_stage_must_still_confirm() {
    let down = polled(&[]);
    let gone = polled(&[(0, Ready), (500, Absent)]);
    let ran = run_with(
        &[vec![
            (skip_after(2_000), vec![down.clone()]),
            (defaults(), vec![gone]),
        ]],
        Some(9_000),
        false,
        None,
    );
    assert_eq!(
        (ran.outcome, skipped(&ran), ran.summary.blockers),
        (Outcome::Timeout, vec![true, false], vec![1])
    );
    assert!(
        down.attempts.borrow().iter().all(|at| *at < 3_000),
        "a skipped gate is left alone"
    );
}

#[test]
fn a_gate_that_was_ready_in_time_is_skipped_only_if_it_breaks() {
    for (timeline, is_skipped) in [
        (vec![(0, Ready)], false),
        (vec![(0, Ready), (1_200, Absent)], true),
    ] {
        let stage = vec![
            (skip_after(1_000), vec![polled(&timeline)]),
            (defaults(), vec![polled(&[(1_500, Ready)])]),
        ];
        let ran = run_with(&[stage], Some(9_000), false, None);
        assert_eq!(
            (ran.outcome, ran.at, skipped(&ran)),
            (Outcome::Ready, 1_500, vec![is_skipped, false])
        );
    }
}

#[test]
fn a_failure_before_the_time_to_skip_ends_the_run() {
    let fails = polled(&[(300, Failed)]);
    assert_eq!(
        run(skip_after(1_000), &[&fails], 5_000),
        (Outcome::Failed, 300)
    );
    assert_eq!(
        run(
            Policy {
                keep_waiting: true,
                ..skip_after(1_000)
            },
            &[&fails],
            5_000
        ),
        (Outcome::Ready, 1_000)
    );
}
