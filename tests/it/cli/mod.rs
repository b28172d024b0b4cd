mod scripted;

mod basics;
mod contracts;
mod crashes;
mod eval;
mod examples;
mod gateway;
mod log;
mod own_fields;
mod real_model;
mod redact;
#[cfg(feature = "rig044")]
mod rig;
#[cfg(feature = "rig044")]
mod rig_parity;
#[cfg(feature = "rig044")]
mod rig_spans;
#[cfg(feature = "rig044")]
mod rig_state;
mod run;
mod run_connection;
mod safety;

use std::{
    io::Write,
    process::{Command, Stdio},
    thread,
};

fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_reasoning-toolkit"));
    command
        .args(args)
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

#[derive(Debug)]
struct Finished {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

impl Finished {
    #[track_caller]
    fn output(self) -> String {
        assert!(self.succeeded, "{self:?}");
        self.stdout
    }

    #[track_caller]
    fn failure(self) -> String {
        assert!(!self.succeeded && !self.stderr.contains("panicked"), "{self:?}");
        self.stderr
    }
}

fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Finished {
    let mut child = command.spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished {
        succeeded: output.status.success(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn cli(args: &[&str], input: impl AsRef<[u8]>) -> Finished {
    finish(&mut command(args), input)
}
