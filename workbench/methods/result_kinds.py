"""The kinds of result, by their names in session files. Each loads on first use."""

from pkgutil import resolve_name

from workbench.methods.result import Result

RESULT_KINDS = {
    "masks": "stored_masks:StoredMasks",
    "stems": "external.given_stems:GivenStems",
    "stored stems": "external.stored_stems:StoredStems",
    "song": "song.result:SongResult",
    "factors": "factorization.result:FactorResult",
    "groups": "factorization.group_result:GroupResult",
    "signed": "factorization.signed_result:SignedResult",
    "denoised": "denoising.result:DenoisedResult",
    "speech masks": "denoising.speech_result:SpeechResult",
    "repair": "repair.result:RepairResult",
    "hum": "subtraction.fit_dehum:HumResult",
    "bleed": "subtraction.fit_debleed:BleedResult",
    "reverb": "subtraction.fit_dereverb:ReverbResult",
    "occurrences": "repair.occurrences:OccurrencesResult",
    "matrices": "unmixing.matrix_result:MatrixResult",
    "filters": "unmixing.filter_result:FilterResult",
}


def result_class(kind: str) -> type[Result]:
    return resolve_name(f"workbench.methods.{RESULT_KINDS[kind]}")
