//! The kinds of company and tax number, each with the labels and the shape by which it is known.

use super::check_digits as check;
use crate::researcher::language::country::Country;
use crate::researcher::language::pattern::Pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Purpose {
    /// In the register of companies.
    Company,
    /// In a second national register, whose numbers cannot be compared with the first's.
    Business,
    Tax,
    Other,
}

/// What may stand between a label and its number.
pub enum Gap {
    /// Punctuation and small words, for shapes that anything could have.
    Tight,
    /// A phrase, such as the name of a court or a law.
    Loose,
    /// Nothing: the label is part of the number.
    Within,
}

pub struct Scheme {
    pub name: &'static str,
    pub purpose: Purpose,
    pub country: Option<Country>,
    pub label: Pattern,
    pub gap: Gap,
    pub value: Pattern,
    pub check: fn(&str) -> bool,
}

macro_rules! schemes {
    ($($name:literal, $purpose:ident, $country:expr, $check:ident, $label:literal, $gap:ident, $value:expr;)*) => {
        /// Where two find the same number, the earlier one names it.
        pub static SCHEMES: [Scheme; [$($name),*].len()] = [$(Scheme {
            name: $name,
            purpose: Purpose::$purpose,
            country: $country,
            label: Pattern::new(concat!("(?i)", $label)),
            gap: Gap::$gap,
            value: Pattern::new($value),
            check: check::$check,
        }),*];
    };
}

const NINE_DIGITS: &str = r"\b\d{3}[ .]?\d{3}[ .]?\d{3}\b";
const REGISTER_NUMBER: &str = r"\b(?:(?:SC|NI|OC|SO|NC|LP|SL|RC|IP|CE|HE|BC|C) ?\d{5,7}|\d{6,7}-\d|\d{4}/\d{6}/\d\d|\d{3,4} \d{4}|\d{5,12}[A-Z]?)\b";

schemes! {
    "Commercial register number", Company, Some("DE"), none,
        r"\bHR ?[AB]", Within, r"^HR ?[AB][\s.:-]{0,3}(?:(?:Nr|Nummer)[.: ]{1,3})?\d{2,6}(?: ?B)?\b";
    "Company register number", Company, Some("AT"), none,
        r"\b(?:FN|firmenbuch(?:nummer|nr)?)", Tight, r"\b(?:FN ?)?\d{4,6} ?[a-z]\b";
    "Company number (UID)", Company, Some("CH"), swiss_uid,
        r"\bCHE", Within, r"^CHE[ -]?\d{3}[. ]?\d{3}[. ]?\d{3}\b(?: (?:MWST|TVA|IVA))?";
    "Commercial register number", Business, Some("CH"), none, r"\bCH-", Within, r"^CH-\d{3}\.\d\.\d{3}\.\d{3}-\d\b";
    "Company number (SIRET)", Company, Some("FR"), luhn_of_nine,
        r"\bsire[tn]\b|\br\.?c\.?s\b|registre du commerce", Loose, r"\b(?:\d[ .]?){13}\d\b";
    "Company number (SIREN)", Company, Some("FR"), luhn_of_nine,
        r"\bsire[tn]\b|\br\.?c\.?s\b|registre (?:du commerce|national des entreprises)", Loose, NINE_DIGITS;
    "Company number (SIREN)", Company, Some("FR"), luhn_of_nine,
        r"\b\d{3} ?\d{3} ?\d{3} (?:au )?r\.?c\.?s\b", Within, NINE_DIGITS;
    "Company number (KvK)", Company, Some("NL"), none,
        r"\bk\.?v\.?k|kamer van koophandel|chamber of commerce|\bcoc\b|handelsregister onder", Loose, r"\b(?:\d[ .]?){7}\d\b";
    "Company number (KBO/BCE)", Company, Some("BE"), belgian,
        r"ondernemings(?:nummer|nr)|numero d'entreprise|\b(?:kbo|bce|rpr|rpm)\b|(?:enterprise|company) number",
        Loose, r"\b(?:BE ?[01]\d{3}[. ]?\d{3}[. ]?\d{3}|0[4-9]\d\d[. ]?\d{3}[. ]?\d{3}|1\d{3}\.\d{3}\.\d{3})\b";
    "Company number (ACN)", Company, Some("AU"), acn, r"\ba\.?c\.?n|australian company number", Tight, NINE_DIGITS;
    "Business number (ABN)", Business, Some("AU"), abn,
        r"\ba\.?b\.?n|australian business number", Tight, r"\b(?:\d[ -]?){10}\d\b";
    "Business number (NZBN)", Business, Some("NZ"), nzbn,
        r"\bnzbn|new zealand business number", Tight, r"\b94(?: ?\d){11}\b";
    "GST/HST number", Tax, Some("CA"), luhn_of_nine,
        r"\b(?:gst|hst|tps|bn|business number)\b", Loose, r"\b(?:\d[ -]?){9}R[TCP] ?\d{4}\b";
    "Business number (BN)", Business, Some("CA"), luhn_of_nine, r"\bbn\b|business number", Tight, r"\b(?:\d ?){8}\d\b";
    "Company number (NEQ)", Company, Some("CA"), none, r"\bneq\b", Tight, r"\b\d{10}\b";
    "GST number", Tax, Some("NZ"), ird, r"\b(?:gst|ird)\b", Tight, r"\b\d{2,3}[ -]?\d{3}[ -]?\d{3}\b";
    "Tax number (GSTIN)", Tax, Some("IN"), none, r"\bgst(?:in)?\b", Tight, r"\b\d\d[A-Z]{5}\d{4}[A-Z]\wZ\w\b";
    "Company number (CIN)", Company, Some("IN"), none, r"\bcin\b", Tight, r"\b[LU]\d{5}[A-Z]{2}\d{4}[A-Z]{3}\d{6}\b";
    "Company number (UEN)", Company, Some("SG"), none, r"\buen\b", Tight, r"\b(?:\d{8,9}|T\d\d[A-Z]{2}\d{4})[A-Z]\b";
    "Tax number (EIN)", Tax, Some("US"), none,
        r"\bf?ein\b|employer identification|\btax id", Tight, r"\b\d\d-\d{7}\b";
    "SEC number (CIK)", Other, Some("US"), none, r"\bcik\b", Tight, r"\b\d{4,10}\b";
    "VAT number", Tax, None, vat,
        r"\b(?:v\.?a\.?t|ust|uid|t\.?v\.?a|btw|iva|mwst|moms|dic|nip|tax)|(?:umsatz|mehrwert)steuer", Loose,
        r"\b(?:NL[ .]?(?:\d[ .]?){9}B[ .]?\d\d|ATU ?\d{8}|FR ?\w\w(?:[ .]?\d){9}|IE ?\d[\dA-Z]\d{5} ?[A-W][A-IW]?|
        ES ?[A-Z]\d{7}\w|CY ?\d{8}[A-Z]|(?:GB|XI|DE|EE|PT|EL)[ -]{0,2}(?:\d[ .]?){8}\d|IT ?\d{11}|BE ?(?:\d[ .]?){9}\d|
        (?:PL|SE|DK|FI|LU|CZ|SK|SI|HU|RO|BG|HR|LT|LV|MT|NO) ?\d{8,12})\b";
    "VAT number (Partita IVA)", Tax, Some("IT"), luhn,
        r"\b(?:partita iva|p\.? ?iva|p\.i\b|vat\b)", Tight, r"\b\d{11}\b";
    "VAT number", Tax, None, none,
        r"\bv\.?a\.?t\b|\bust[.-]*id\w*|\bbtw", Tight, r"\b(?:\d{7}[A-W][A-IW]?|\d{9}B\d\d|(?:\d ?){8,9}\d)\b";
    "Tax number", Tax, Some("DE"), none,
        r"\bsteuer-?(?:nummer|nr)|\bst\.?-?nr", Tight, r"\b\d{2,5} ?/ ?\d{3,5}(?: ?/ ?\d{4,5})?\b";
    "Company number (REA)", Company, Some("IT"), none, r"\br\.?e\.?a\b", Tight, r"\b(?:[A-Z]{2}[ -]{0,3})?\d{5,7}\b";
    "Tax number (Codice fiscale)", Tax, Some("IT"), luhn, r"codice fiscale|\bc\.? ?f\b", Tight, r"\b\d{11}\b";
    "Company and tax number (NIF)", Company, Some("ES"), none,
        r"\b[cn]\.?i\.?f\b", Tight, r"\b[A-W][ -]?\d\d\.?\d{3}\.?\d\d[\dA-J]\b";
    "Company and tax number (NIPC)", Company, Some("PT"), none, r"\bni(?:pc|f)\b", Tight, NINE_DIGITS;
    "Company number (KRS)", Company, Some("PL"), none, r"\bkrs\b", Tight, r"\b\d{10}\b";
    "Tax number (NIP)", Tax, Some("PL"), none, r"\bnip\b", Tight, r"\b(?:\d[ -]?){9}\d\b";
    "Company number (IČO)", Company, None, none, r"\bico?:", Tight, r"\b(?:\d ?){7}\d\b";
    "Company number (CVR)", Company, Some("DK"), none, r"\bcvr", Tight, r"\b(?:\d ?){7}\d\b";
    "Company number (Y-tunnus)", Company, Some("FI"), none, r"y-tunnus", Tight, r"\b\d{7}-\d\b";
    "Organisation number", Company, None, none,
        r"\borg(?:anisa\w+|\.? ?-?(?:nr|no|nummer))\b", Tight, r"\b(?:\d{6}-\d{4}|\d{3} ?\d{3} ?\d{3})\b";
    "Company number (CNPJ)", Company, Some("BR"), none, r"\bcnpj\b", Tight, r"\b\d\d\.?\d{3}\.?\d{3}/?\d{4}-?\d\d\b";
    "Tax number", Tax, None, none, r"\b(?:ruc|cuit|nit|rut|rnc)\b|ИНН", Tight, r"\b\d[\d.-]{6,13}[\dK]\b";
    "Company number", Company, None, none, r"法人番号|ОГРН", Tight, r"\b\d{13}\b";
    "Charity number", Other, None, none, r"\bcharity\b", Tight, r"\b(?:SC0\d{5}|\d{6,8})\b";
    "Company number", Company, None, none,
        r"\b(?:company|co\.|corporat\w+|business|entity|incorporation|(?:state )?fil(?:e|ing)) ?(?:reg\w*\.? ?)?(?:(?:number|no|nr|id)\b|#)|
        \b(?:company reg(?:istration)?|companies (?:house|registration office)|registered company|crn|cro|registry code|(?:handels)?register-?(?:nummer|nr))\b|
        \b(?:registered|reg\.?) in (?:[a-z&]+,? ){1,4}(?:no|number)\b|
        \b(?:registered|incorporated) in (?:the )?(?:republic of |northern )?(?:england|scotland|wales|ireland|uk|united kingdom|new zealand)",
        Tight, REGISTER_NUMBER;
    "Registration number", Company, None, none,
        r"\breg(?:istration|istered|\.)? ?(?:number|no)\b", Tight, REGISTER_NUMBER;
    "LEI", Other, None, lei, r"\blei\b|legal entity identifier", Tight, r"\b[\dA-Z]{18}\d\d\b";
    "D-U-N-S number", Other, None, none, r"\bd-?u-?n-?s\b", Tight, r"\b\d\d-?\d{3}-?\d{4}\b";
}
