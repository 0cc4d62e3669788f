//! A gate's report as JUnit XML: a suite for each part. A new failure fails, and a known one is skipped.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::report::{Part, Problem, Report};

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut writer = Writer::new_with_indent(&mut *out, b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites = writer.create_element("testsuites").with_attribute(("name", "thimble gate"));
    suites.write_inner_content(|writer| report.parts.iter().try_for_each(|part| write_suite(writer, part)))?;
    writeln!(out)
}

fn write_suite(writer: &mut Writer<impl Write>, part: &Part) -> io::Result<()> {
    let count = |is_known| part.problems().filter(|(_, problem)| problem.is_known == is_known).count().to_string();
    let (tests, time) = (part.results.tests.len().to_string(), format!("{:.3}", part.seconds));
    let (failures, skipped) = (count(false), count(true));
    let attributes =
        [("name", part.name), ("tests", &tests), ("failures", &failures), ("skipped", &skipped), ("time", &time)];
    let suite = writer.create_element("testsuite").with_attributes(attributes).write_inner_content(|writer| {
        for (name, problem) in &part.results.tests {
            let test =
                writer.create_element("testcase").with_attributes([("classname", part.name), ("name", &legal(name))]);
            match problem {
                Some(problem) => test.write_inner_content(|writer| write_problem(writer, problem))?,
                None => test.write_empty()?,
            };
        }
        writer.create_element("system-out").write_text_content(BytesText::new(&part.results.summary)).map(drop)
    });
    suite.map(drop)
}

fn write_problem(
    writer: &mut Writer<impl Write>,
    Problem { kind, cause, detail, is_known }: &Problem,
) -> io::Result<()> {
    let (element, prefix) = if *is_known { ("skipped", "known ") } else { ("failure", "") };
    let element =
        writer.create_element(element).with_attribute(("message", &*legal(&format!("{prefix}{kind}: {cause}"))));
    element.write_text_content(BytesText::new(&legal(detail))).map(drop)
}

/// XML has no way to write most control characters, which a command's messages may have.
fn legal(text: &str) -> String {
    text.replace(|letter| matches!(letter, '\0'..='\u{8}' | '\u{B}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}
