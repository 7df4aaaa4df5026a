//! Measures nesting on tokens, as a syntax tree that is too deep overflows the stack when dropped.

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::{Mode, lexer};

use crate::support::error::Result;
use crate::training::limits::SYNTAX_NESTING;
use crate::training::tree::Source;

/// A statement, or what is between two brackets.
#[derive(Default)]
struct Group {
    /// The token that will close it, and the number of the one that opened it.
    bracket: Option<(TokenKind, usize)>,
    /// Operators since the last comma.
    operators: usize,
    /// Operators whose reach a comma does not end.
    lasting: usize,
    /// The deepest group within it since the last comma.
    inner: usize,
    deepest: usize,
}

pub fn check(text: &str, start: &Source) -> Result<()> {
    let Err((token, problem)) = measure(text) else { return Ok(()) };
    // The lexer does not tell positions, so this finds the first line that has so many tokens.
    let ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let is_before = |&end: &usize| {
        tokens(&text[..end]).filter(|&kind| !is_layout(kind)).take(token).count() < token
    };
    Err(Source { line: 1 + ends.partition_point(is_before), ..start.clone() }.error(problem))
}

fn tokens(text: &str) -> impl Iterator<Item = TokenKind> {
    let mut lexer = lexer::lex(text, Mode::Module);
    std::iter::repeat_with(move || lexer.next_token())
        .take_while(|&kind| kind != TokenKind::EndOfFile)
}

fn is_layout(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(kind, Newline | NonLogicalNewline | Indent | Dedent | Comment | Unknown)
}

/// Gives the number of the token at fault, from 1.
fn measure(text: &str) -> Result<(), (usize, String)> {
    use TokenKind::*;
    let unmatched = |token| (token, "not valid Python: a bracket or quote is unmatched".into());
    let (mut outer, mut group) = (Vec::new(), Group::default());
    let (mut count, mut blocks) = (0, 0usize);
    for kind in tokens(text) {
        count += usize::from(!is_layout(kind));
        let pairs = [(Lpar, Rpar), (Lsqb, Rsqb), (Lbrace, Rbrace)];
        let mut pairs =
            pairs.into_iter().chain([(FStringStart, FStringEnd), (TStringStart, TStringEnd)]);
        match (kind, pairs.find(|&(open, close)| kind == open || kind == close)) {
            (_, Some((open, close))) if kind == open => {
                group.operators += 1;
                let opened = Group { bracket: Some((close, count)), ..Group::default() };
                outer.push(std::mem::replace(&mut group, opened));
            }
            (_, Some(_)) if group.bracket.is_some_and(|(close, _)| close == kind) => {
                let closed = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                group.inner = group.inner.max(closed.deepest);
            }
            (_, Some(_)) => return Err(unmatched(count)),
            (Indent, _) => blocks += 1,
            (Dedent, _) => blocks = blocks.saturating_sub(1),
            (Newline | Semi, _) if outer.is_empty() => group = Group::default(),
            (Comma, _) => (group.operators, group.inner) = (0, 0),
            (Lambda | Yield | For, _) => group.lasting += 1,
            (Name | Int | Float | String | FStringMiddle | NonLogicalNewline | Comment, _) => {}
            _ => group.operators += 1,
        }
        group.deepest = group.deepest.max(group.operators + group.lasting + group.inner);
        if blocks + outer.len() + group.deepest > SYNTAX_NESTING {
            let limit = format!("the limit of {SYNTAX_NESTING} levels");
            return Err((
                count,
                format!("brackets and operators nest past {limit}; split them up"),
            ));
        }
    }
    group.bracket.map_or(Ok(()), |(_, opened)| Err(unmatched(opened)))
}
