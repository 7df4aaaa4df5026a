//! Calls into decoders that panic on some damaged files instead of returning an error.

use std::panic::{self, AssertUnwindSafe};

/// Gives `decode`'s panic as an error. Whether the panic is also printed is the program's choice.
pub fn decoded<T>(decode: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err("it is damaged, and cannot be decoded".into()))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    #[test]
    fn a_panic_is_an_error_and_reaches_the_programs_own_hook() {
        static WAS_SEEN: AtomicBool = AtomicBool::new(false);
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match panic.payload_as_str() {
            Some("a damaged file") => WAS_SEEN.store(true, Ordering::SeqCst),
            _ => usual(panic),
        }));
        assert!(decoded::<()>(|| panic!("a damaged file")).unwrap_err().contains("damaged"));
        assert!(WAS_SEEN.load(Ordering::SeqCst));
    }
}
