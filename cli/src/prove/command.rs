//! A running command as the peer of the line protocol.

use std::io;
use std::time::Duration;

use thimble_process::{Dialogue, Silence};
use thimble_proofs::precision::against::Peer;

pub struct RunningCommand {
    dialogue: Dialogue,
    patience: Duration,
}

impl RunningCommand {
    pub fn start(command: &str, patience: Duration) -> io::Result<Self> {
        Ok(Self { dialogue: Dialogue::start(command)?, patience })
    }
}

impl Peer for RunningCommand {
    fn send(&mut self, lines: String) {
        self.dialogue.send(lines);
    }

    fn receive(&mut self) -> Result<String, String> {
        self.dialogue.receive(self.patience).map_err(|silence| match silence {
            Silence::TimedOut => format!("gave no answer within {} s", self.patience.as_secs()),
            Silence::Ended => "ended, or wrote no whole line of under 64 KiB".to_owned(),
        })
    }
}
