"""The usual short forms in names and addresses. An expert adds a trade's own as an attribute's equivalents."""


def _table(text: str) -> dict[str, str]:
    """In each group, every word is read as the first. An underscore stands for nothing."""
    groups = (group.split() for group in text.split(","))
    return {word: first.strip("_") for first, *others in groups for word in others}


TITLES = _table(
    "_ mr mrs ms miss mx dr prof professor doctor sir dame rev herr frau mme mlle monsieur madame sra srta "
    "senor senora sig dott dhr mevr phd esq, jr junior jnr, sr senior snr"
)
ORGANISATIONS = _table(
    """_ the, and und et, intl international internatl, natl national, mfg manufacturing, svc svcs service services,
    eng engineering engrg, assoc associates association assn, bros brothers, univ university, inst institute,
    dept department, mgmt management mgt, tech technology technologies, sys systems, grp group,
    hldg hldgs holding holdings,
    ind industries inds, ctr center centre, hosp hospital, lab labs laboratory laboratories, dev development,
    dist distribution distributors, ent enterprise enterprises, constr construction, equip equipment, ins insurance,
    st saint, gebr gebrueder gebruder, ste societe, cia compania cie"""
)
UNIT = "unit"
ADDRESSES = _table(
    f"""_ no nr number numero, {UNIT} flat apt apartment suite ste appartement app whg wohnung,
    st street saint, rd road, ave avenue av avenida avda, blvd boulevard bd bvd, ln lane, dr drive, ct court crt,
    pl place platz plaza, sq square, ter terrace tce, cres crescent, hwy highway, pkwy parkway, cir circle, cct circuit,
    cl close, gdns gardens, gr grove, pde parade, rte route, ch chemin, r rue rua, c calle, ul ulica ulitsa, ул улица,
    n north, s south, e east, w west, ne northeast, nw northwest, se southeast, sw southwest, mt mount, ft fort,
    fl floor, bldg building, 1st first, 2nd second, 3rd third, 4th fourth, 5th fifth"""
)
