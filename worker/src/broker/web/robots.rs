//! robots.txt as RFC 9309 has it, read once for each origin in a run.

use std::time::Duration;

use texting_robots::Robot;
use url::Url;

use super::download::Hop;
use crate::broker::Broker;
use crate::broker::egress::{ChosenBy, MAX_REDIRECTS, PRODUCT_TOKEN};
use crate::channel::FetchError;

/// The least that RFC 9309 wants read. What follows is ignored.
const MAX_BYTES: usize = 500 * 1024;
/// Each rule with a `$` is compiled to a regular expression, outside any sandbox, so their number is bounded.
const MAX_ANCHORS: usize = 1000;
/// The time between two requests to a host. `Crawl-delay` can raise it as far as the second.
const INTERVAL: Duration = Duration::from_millis(250);
const LONGEST_INTERVAL: Duration = Duration::from_secs(10);

/// `None` for a site that has no rules.
pub struct Robots(Option<Robot>);

impl Robots {
    fn parse(text: &[u8]) -> Result<Self, FetchError> {
        let bounded = text.iter().filter(|&&byte| byte == b'$').count() <= MAX_ANCHORS;
        let robot = bounded.then(|| Robot::new(PRODUCT_TOKEN, text).ok()).flatten();
        robot.map(|robot| Self(Some(robot))).ok_or_else(|| unavailable(&FetchError::Unreadable))
    }

    /// The interval to keep, if the URL may be fetched.
    pub fn admit(&self, url: &Url) -> Result<Duration, FetchError> {
        let Some(robot) = &self.0 else { return Ok(INTERVAL) };
        if !robot.allowed(url.as_str()) {
            return Err(FetchError::Robots);
        }
        let delay = robot.delay.and_then(|seconds| Duration::try_from_secs_f32(seconds).ok());
        Ok(delay.unwrap_or_default().clamp(INTERVAL, LONGEST_INTERVAL))
    }

    pub fn sitemaps(&self, base: &Url) -> Vec<Url> {
        self.0.iter().flat_map(|robot| &robot.sitemaps).filter_map(|sitemap| base.join(sitemap).ok()).collect()
    }
}

impl Broker<'_> {
    /// Asks the rules of `url`'s origin. A site whose rules cannot be had is closed.
    pub(super) async fn with_robots<T>(
        &self,
        url: &Url,
        ask: impl FnOnce(&Robots) -> Result<T, FetchError>,
    ) -> Result<T, FetchError> {
        self.outside.egress.route(url, ChosenBy::Anyone).map_err(|refusal| FetchError::Refused(refusal.to_string()))?;
        let rules = self.crawl.robots.lock().entry(url.origin()).or_default().clone();
        ask(rules.get_or_init(|| self.fetch_robots(url)).await.as_ref().map_err(Clone::clone)?)
    }

    async fn fetch_robots(&self, site: &Url) -> Result<Robots, FetchError> {
        let mut url = site.join("/robots.txt").expect("a web URL can be a base");
        for _ in 0..=MAX_REDIRECTS {
            match self.download(&url, INTERVAL, MAX_BYTES).await {
                Ok(Hop::Redirect(next)) => url = next,
                Ok(Hop::Page(page)) => {
                    // Half a rule could allow or forbid more than the whole.
                    let whole_lines = page.body.iter().rposition(|&byte| byte == b'\n').filter(|_| page.cut_short);
                    return Robots::parse(&page.body[..whole_lines.unwrap_or(page.body.len())]);
                }
                // The RFC counts 429 with the other 4xx, but a site that says "too many" has not said "no rules".
                Err(error @ FetchError::Status(429 | 500..)) => return Err(unavailable(&error)),
                Err(FetchError::NotFound | FetchError::Status(_)) => return Ok(Robots(None)),
                Err(error @ (FetchError::Refused(_) | FetchError::TooLarge)) => return Err(unavailable(&error)),
                Err(error) => return Err(error),
            }
        }
        Ok(Robots(None))
    }
}

fn unavailable(cause: &FetchError) -> FetchError {
    FetchError::Unreachable(format!("the site's robots.txt could not be had: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_rule_of_our_own_group_decides() {
        let ours = "\u{feff}User-agent: *\r\nDisallow: /\r\n\r\nuser-agent: sashabot\r\nCrawl-delay: 2\r\n\
                    Disallow: /legal # why\r\nAllow: /legal/terms\r\nDisallow: /*.pdf$\r\nDisallow: /café";
        let cases = [
            (ours, "/", Ok(Duration::from_secs(2))),
            (ours, "/legal/privacy", Err(FetchError::Robots)),
            (ours, "/legal/terms", Ok(Duration::from_secs(2))),
            (ours, "/a/b.pdf", Err(FetchError::Robots)),
            (ours, "/caf%C3%A9", Err(FetchError::Robots)),
            ("User-agent: *\nDisallow: /", "/about", Err(FetchError::Robots)),
            ("User-agent: *\nDisallow:\nCrawl-delay: 86400", "/about", Ok(LONGEST_INTERVAL)),
            ("<!doctype html><title>Home</title>", "/about", Ok(INTERVAL)),
            ("", "/about", Ok(INTERVAL)),
        ];
        for (text, path, expected) in cases {
            let url = format!("https://site.example{path}").parse().unwrap();
            assert_eq!(Robots::parse(text.as_bytes()).unwrap().admit(&url), expected, "{path} in {text:?}");
        }
    }
}
