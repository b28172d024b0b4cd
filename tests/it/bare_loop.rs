//! A host that keeps the messages itself.

use reasoning_toolkit::*;

use crate::support::*;

const AS_TEXT: &str = r#"<tool_call>{"name": "refund", "arguments": {"id": 7}}</tool_call>"#;

#[test]
fn a_call_left_as_text_is_an_error_and_no_answer() {
    for format in FORMATS {
        let run = start(agent());
        let record =
            |line: Line| run.record_response(&ModelResponse::read(format, &line.body(format))?);
        assert_eq!(record(text(AS_TEXT)).unwrap_err().kind(), ErrorKind::MalformedCall);
        assert_eq!(kinds(&run.events()), ["refusal"]);

        record(Line(AS_TEXT, orders(&[("refund", 7)]).1)).unwrap();
        record(text("The refund is on its way.")).unwrap();
    }
}
