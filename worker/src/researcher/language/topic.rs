//! What a page, a link or a section is about, from the words that sites use for it.

use url::Url;

use super::pattern::Pattern;
use super::text::key;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topic {
    Home,
    /// The page that says who runs the site: an imprint or legal notice.
    Imprint,
    /// Terms, privacy and the like, which name many other firms.
    Terms,
    Contact,
    About,
    Pricing,
    Offer,
    Team,
    Customers,
    /// The sectors and places that the business serves.
    Audience,
    Reviews,
    /// Reasons to choose the business, and its values.
    Strengths,
    News,
    /// Steps, questions, jobs, galleries and accounts: known, and of no use to a brief.
    Aside,
}

/// Matched against keys, in this order. English, German, French, Dutch, Spanish, Italian and Portuguese are covered
/// best; the Nordic languages, Polish, Czech, Russian, Chinese and Japanese have their commonest words.
static VOCABULARY: [(Topic, Pattern); 13] = [
    (
        Topic::Imprint,
        Pattern::new(
            r"\b(?:impressum|imprint|legal (?:notices?|info\w*|details)|(?:mentions?|informations?) ?legales?|colofon|
            aviso ?legal|note ?legali|dati (?:societari|aziendali)|company (?:info\w*|details)|bedrijfsgegevens|
            anbieterkennzeichnung|offenlegung|corporate information|statutory information)\b|^(?:legal|mentions)$|
            会社概要|特定商取引|реквизиты",
        ),
    ),
    (
        Topic::Terms,
        Pattern::new(
            r"\b(?:privacy\w*|terms(?: (?:of|and) \w+| conditions)?|tos|datenschutz\w*|agb|\w*bedingungen|cgv|cgu|
            conditions (?:generales|d utilisation|de vente)|confidentialite|\w*voorwaarden|disclaimer|privacidade?|
            terminos|termos|condiciones|termini|informativa|rgpd|gdpr|eula|licensing|regulamin|prywatnosci|\w*villkor|
            handelsbetingelser|personvern)\b|プライバシー|利用規約|隐私",
        ),
    ),
    (
        Topic::Reviews,
        Pattern::new(
            r"\b(?:testimoni\w+|reviews|what (?:\w+ ){1,3}(?:say|says|are saying)|kundenstimmen|bewertungen|
            (?:was|das) (?:\w+ ){0,3}sagen|das sagen|avis|temoignages?|ce qu\w* (?:\w+ ){0,3}disent|ervaringen|recensies|
            wat (?:\w+ ){1,3}zeggen|beoordelingen|opiniones|resenas|recensioni|dicono di noi|depoimentos|opinie)\b|
            お客様の声|отзывы",
        ),
    ),
    (
        Topic::Strengths,
        Pattern::new(
            r"\b(?:why(?: choose| work with)?|benefits?|advantages?|values|principles|difference|sets us apart|usps?|
            warum|vorteile|werte|starken|pourquoi(?: nous choisir)?|avantages|valeurs|atouts|engagements|waarom|voordelen|
            \w*waarden|por ?que|ventajas|valores|perche|vantaggi|valori|vantagens|dlaczego)\b|強み|преимущества",
        ),
    ),
    (
        Topic::Aside,
        Pattern::new(
            r"\b(?:faqs?|(?:frequently asked |common )?questions(?: frequentes)?|how (?:it|we) works?|process|steps?|
            approach|methodology|timeline|careers?|jobs?|join|vacanc\w+|gallery|log ?in|sign ?(?:in|up)|cart|checkout|
            newsletter|(?:opening |business )?hours|cookies?(?: policy)?|sitemap|modern slavery|polic(?:y|ies)$|accessibility$|stats|cta|(?:haufige )?fragen|ablauf|
            vorgehen\w*|so funktioniert\w*|karriere|stellen\w*|galerie|offnungszeiten|warenkorb|etapes|comment ca marche|
            methode|processus|demarche|recrutement|horaires|panier|(?:veelgestelde )?vragen|werkwijze|aanpak|stappen|
            hoe (?:het )?werkt|zo werkt het|vacatures?|werken bij|openingstijden|preguntas(?: frecuentes)?|proceso|
            como funciona|galeria|domande(?: frequenti)?|come funziona|lavora con noi|galleria)\b|採用",
        ),
    ),
    (
        Topic::Pricing,
        Pattern::new(
            r"\b(?:pricing|prices?|price list|plans|rates|fees|packages|specials|preise?|preisliste|pakete|kosten|tarife?|
            tarifs|prix|formules|forfaits|prijzen|prijslijst|tarieven|pakketten|abonnement(?:s|en)|precios|tarifas|planes|
            prezzi|listino|precos|planos|cennik|cenik|priser)\b|料金|価格|价格|цены",
        ),
    ),
    (
        Topic::Team,
        Pattern::new(
            r"\b(?:team|people|leadership|founders?|board|directors|management team|geschaftsfuhrung|geschaftsleitung|
            vorstand|ansprechpartner|equipe|fondateurs?|dirigeants|bestuur|medewerkers|equipo|equipa|squadra|zespol)\b|
            команда",
        ),
    ),
    (
        Topic::Audience,
        Pattern::new(
            r"\b(?:industries|sectors|use ?cases|(?:service )?areas? (?:we )?(?:serve|served|cover)|service areas?|
            who we (?:serve|help|work with)|who (?:it s|is it|this is) for|branchen|zielgruppen?|fur wen|einsatzgebiete?|
            secteurs|pour qui|zones? d intervention|sectoren|branches|voor wie|doelgroep(?:en)?|werkgebied|sectores|settori|
            setores)\b",
        ),
    ),
    (
        Topic::Offer,
        Pattern::new(
            r"\b(?:services?|products?|solutions?|offer(?:s|ings?)?|what we (?:do|offer|build|deliver|provide|make)|
            how we (?:can )?help|capabilities|expertises?|specialt?ies|specialities|practice areas|treatments|courses|
            programs|programmes|apps|shop|catalog(?:ue|o)?|\w*leistung(?:en|sspektrum)|produkte?|losungen|angebote?|
            kompetenzen|schwerpunkte|sortiment|speisekarte|was wir (?:\w+ ){0,2}(?:tun|machen|bieten)|prestations?|
            produits?|offres?|savoir faire|metiers|activites|domaines|competences|soins|la carte|dienst(?:en|verlening)?|
            producten|oplossing(?:en)?|aanbod|behandelingen|specialisaties|wat (?:we|wij) doen|servicios?|productos?|
            soluciones|que hacemos|servizi|prodotti|soluzioni|cosa facciamo|servicos|produtos|solucoes|uslugi|oferta|
            produkty|sluzby|tjanster|tjenester|ydelser|produkter|palvelut)\b|サービス|事業|製品|产品|服务|услуги|продукты",
        ),
    ),
    (
        Topic::Customers,
        Pattern::new(
            r"\b(?:customers|clients|case ?stud(?:y|ies)|cases|success stories|portfolio|projects?|(?:our|recent|selected) work|
            trusted by|references|kunden|referenzen|projekte?|realisations|projets|confiance|klanten|referenties|projecten|
            opdrachtgevers|clientes|proyectos|casos|clienti|progetti|referenze|projetos|realizacje)\b|実績|案例|клиенты",
        ),
    ),
    (
        Topic::Contact,
        Pattern::new(
            r"\b(?:contact\w*|get in touch|find us|visit us|locations?|offices?|address|kontakt\w*|anfahrt|standorte?|
            adresse|coordonnees|nous trouver|adres|contatti|contattaci|dove siamo|contatos?|yhteystiedot)\b|
            問い合わせ|联系|контакты",
        ),
    ),
    (
        Topic::News,
        Pattern::new(
            r"\b(?:news\w*|blogs?|posts?|press|articles?|insights|resources|guides|changelog|docs|documentation|aktuelles|
            neuigkeiten|presse|ratgeber|actualites?|actus|nieuws|kennisbank|pers|noticias|prensa|notizie|aktualnosci|
            nyheter)\b|お知らせ|新闻|новости",
        ),
    ),
    (
        Topic::About,
        Pattern::new(
            r"\b(?:about\w*|who we are|story|history|mission|vision|company|investors?|ue?ber ?(?:uns|mich)|unternehmen|firma|
            wer wir sind|geschichte|a ?propos|qui (?:sommes nous|suis je)|histoire|entreprise|societe|cabinet|agence|
            over ?(?:ons|mij)|wie (?:zijn|ben) \w+|verhaal|nosotros|quienes somos|empresa|chi siamo|azienda|storia|
            quem somos|sobre|o nas|om oss?)\b|^over$|企業|关于|о компании|о нас",
        ),
    ),
];

/// Words that a heading can add to a topic's own without naming anything.
static FILLER: Pattern = Pattern::new(
    r"\b(?:our|my|the|all|and|us|me|we|of|more|other|core|key|main|featured|latest|popular|related|additional|meet|view|see|
    explore|overview|policy|page|index|html?|php|aspx?|unsere?|meine|alle|und|weitere|im|uberblick|ubersicht|das|die|nos|
    notre|mes|les?|la|l|de|des|d|et|nous|tous|toutes|autres|politique|onze|ons|mijn|en|het|algemene|nuestr[oa]s?|y|i|e|
    nostr[ieao]|noss[oa]s?|nasze|\d+)\b",
);

impl Topic {
    /// The topic that any word of `text` points to.
    pub fn mentioned(text: &str) -> Option<Self> {
        let key = key(text);
        VOCABULARY.iter().find(|(_, words)| words.is_in(&key)).map(|(topic, _)| *topic)
    }

    /// The topic of a text that only labels it: "Our services", but not "Cloud services".
    pub fn labelled(text: &str) -> Option<Self> {
        let topic = Self::mentioned(text).filter(|_| text.len() < 60)?;
        let rest = VOCABULARY.iter().fold(key(text), |rest, (_, words)| words.remove(&rest));
        FILLER.remove(&rest).trim().is_empty().then_some(topic)
    }

    /// From the path: a legal page wherever it lies, else the first folder that labels a topic, else the last part.
    pub fn of_url(url: &Url) -> Option<Self> {
        let parts = path_parts(url);
        let last = parts.last()?;
        let legal = Self::labelled(last).filter(|topic| matches!(topic, Self::Imprint | Self::Terms | Self::Contact));
        let folder = || parts.iter().find_map(|part| Self::labelled(part));
        let within_about = |topic| if topic == Self::About { Self::labelled(last).unwrap_or(topic) } else { topic };
        legal.or_else(|| folder().map(within_about)).or_else(|| Self::mentioned(last))
    }

    pub fn is_legal(self) -> bool {
        matches!(self, Self::Imprint | Self::Terms)
    }

    /// What to call a page on this topic, for its owner.
    pub fn page_name(topic: Option<Self>) -> &'static str {
        match topic {
            Some(Self::Home) => "home page",
            Some(Self::Imprint) => "legal page",
            Some(Self::Terms) => "terms or privacy page",
            Some(Self::Contact) => "contact page",
            Some(Self::About | Self::Team | Self::Strengths) => "page about the business",
            Some(Self::Pricing) => "price page",
            Some(Self::Offer) => "product or service page",
            Some(Self::Customers | Self::Reviews | Self::Audience) => "page on customers",
            Some(Self::News) => "news page",
            Some(Self::Aside) | None => "page",
        }
    }
}

/// The parts of a path as keys, without a file's extension and without `index`.
pub fn path_parts(url: &Url) -> Vec<String> {
    let decoded = url.path().split('/').filter_map(|part| url::form_urlencoded::parse(part.as_bytes()).next());
    let stems = decoded.map(|(part, _)| key(part.rsplit_once('.').map_or(&*part, |(stem, _)| stem)));
    stems.filter(|stem| !stem.is_empty() && stem != "index").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_are_known_by_their_paths_in_many_languages() {
        for (path, topic) in [
            ("/de/Impressum.html", Some(Topic::Imprint)),
            ("/mentions-l%C3%A9gales/", Some(Topic::Imprint)),
            ("/legal/terms-of-service", Some(Topic::Terms)),
            ("/algemene-voorwaarden.pdf", Some(Topic::Terms)),
            ("/services/privacy-audits", Some(Topic::Offer)),
            ("/blog/our-new-prices", Some(Topic::News)),
            ("/about/team", Some(Topic::Team)),
            ("/chi-siamo", Some(Topic::About)),
            ("/heat-pumps", None),
        ] {
            assert_eq!(Topic::of_url(&format!("https://example.com{path}").parse().unwrap()), topic, "{path}");
        }
    }

    #[test]
    fn a_name_is_not_a_label() {
        assert_eq!(Topic::labelled("Unsere Leistungen"), Some(Topic::Offer));
        assert_eq!(Topic::labelled("Cloud services"), None);
        assert_eq!(Topic::labelled("Team building"), None);
    }
}
