//! Runs an action's JavaScript in QuickJS. Each run has an engine of its own, whose only way out is `Host`.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rquickjs::{CaughtError, Context, Ctx, Function, Module, Runtime, Value, promise::MaybePromise};

/// Time in the engine. Waiting for the database does not count.
pub const TIME_LIMIT: Duration = Duration::from_secs(2);
const MEMORY_LIMIT_MIB: usize = 64;
const STACK_LIMIT: usize = 1 << 20;
const MAX_MESSAGE_CHARS: usize = 1000;

/// Answers a table operation, JSON in and JSON out. `None` stops the action, past any `catch`.
pub type Host = Box<dyn Fn(String) -> Option<String>>;

#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub line: Option<u64>,
}

/// Loads the module and makes sure that it exports a function.
pub fn check(path: &str, source: &str) -> Result<(), Failure> {
    with_engine(path, |ctx, _| load(ctx, path, source).map(drop))
}

/// Calls the module's function and gives its result as JSON. `call` is the JSON that `start.js` expects.
pub fn run(path: &str, source: &str, call: &str, host: Host) -> Result<String, Failure> {
    with_engine(path, |ctx, deadline| {
        let host = Function::new(ctx.clone(), move |request: String| {
            let asked = Instant::now();
            let answer = host(request);
            deadline.set(if answer.is_some() { deadline.get() + asked.elapsed() } else { asked });
            answer
        })?;
        // The clock is set before the action's module loads, which may read it too.
        let start: Function = load(ctx, "sasha", include_str!("start.js"))?.call((call, host))?;
        start.call::<_, MaybePromise>((load(ctx, path, source)?,))?.finish()
    })
}

fn load<'js>(ctx: &Ctx<'js>, path: &str, source: &str) -> rquickjs::Result<Function<'js>> {
    let (module, evaluated) = Module::declare(ctx.clone(), path, source)?.eval()?;
    evaluated.finish::<()>()?;
    let export = module.get::<_, Value>("default").ok().and_then(Value::into_function);
    export.ok_or_else(|| rquickjs::Exception::throw_message(ctx, "its default export is not a function"))
}

fn with_engine<T>(
    path: &str,
    work: impl for<'js> FnOnce(&Ctx<'js>, Rc<Cell<Instant>>) -> rquickjs::Result<T>,
) -> Result<T, Failure> {
    let plain = |message: String| Failure { message, line: None };
    let runtime = Runtime::new().map_err(|error| plain(error.to_string()))?;
    runtime.set_memory_limit(MEMORY_LIMIT_MIB << 20);
    runtime.set_max_stack_size(STACK_LIMIT);
    let deadline = Rc::new(Cell::new(Instant::now() + TIME_LIMIT));
    let watched = deadline.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || Instant::now() >= watched.get())));
    Context::full(&runtime).map_err(|error| plain(error.to_string()))?.with(|ctx| {
        work(&ctx, deadline.clone()).map_err(|error| {
            let out_of_memory = || plain(format!("it needed more than {MEMORY_LIMIT_MIB} MiB of memory"));
            match CaughtError::from_error(&ctx, error) {
                _ if Instant::now() >= deadline.get() => {
                    plain(format!("it ran for more than {} seconds", TIME_LIMIT.as_secs()))
                }
                CaughtError::Exception(exception) => match exception.message().unwrap_or_default() {
                    message if message == "out of memory" => out_of_memory(),
                    message => Failure {
                        message: message.chars().take(MAX_MESSAGE_CHARS).collect(),
                        line: exception.stack().and_then(|stack| line_in(&stack, path)),
                    },
                },
                // QuickJS throws null when it has no memory left for an error.
                CaughtError::Value(value) if value.is_null() => out_of_memory(),
                CaughtError::Value(value) => plain(match value.get::<String>() {
                    Ok(text) => text.chars().take(MAX_MESSAGE_CHARS).collect(),
                    Err(_) => "it threw something that is not an Error".to_owned(),
                }),
                CaughtError::Error(rquickjs::Error::WouldBlock) => {
                    plain("it awaits a promise that never settles".into())
                }
                CaughtError::Error(error) => plain(error.to_string()),
            }
        })
    })
}

fn line_in(stack: &str, path: &str) -> Option<u64> {
    let (_, place) = stack.split_once(&format!("{path}:"))?;
    place.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()
}
