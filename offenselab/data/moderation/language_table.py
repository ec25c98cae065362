"""The ready model's corpora in languages other than English."""

import functools

from core_tf.credit import Credit
from offenselab.data.moderation import language_readers, readers
from offenselab.data.moderation.corpus import files_on_github, moderation_corpus

# Each row has our code for a language, Tatoeba's code for it, and its file's checksum.
_TATOEBA = (
    ("es", "spa", "f9628cea40481e8251f0999718bd893cff0f261752f5e526b3bc20284e2ca018"),
    ("pt", "por", "b0c926a232c9889a87a1a970f9399c5618c2d95baf204321e9da794c0aec16f5"),
    ("fr", "fra", "644172ff9642fefa9e41c29b7d6f44196518e84350dc44d4992e943c0cca92b6"),
    ("de", "deu", "edfa6f75a42554df388f45891735d5e4214158a99def4b73b5908af4a3054551"),
    ("it", "ita", "9b3f369d0ed92273b46dd3b983721636e3d15024ce7125f5103229249c386d26"),
    ("nl", "nld", "d564d4ce1c621ccaefdbe9f5cb08eacccc7bf2a0b58666303e84ca9c7973bdb7"),
    ("pl", "pol", "93e1378a66dfc83fcab4cf115f3eaa2635b42648e4746478f83f71cc6291cbfd"),
    ("ru", "rus", "446ff2cae66053c2277d9735b2c2df6b786cae258385f7ade7bed68d8835c6a0"),
    ("tr", "tur", "1ffa0acc006018b3105abda41a4d4ca42f3c122964a49b71793546367b079a86"),
    ("ar", "ara", "e67a0ae072b79cd9e8eb09f166c3bc0b23488d39f5720f2ee0a8350ae17b719f"),
    ("hi", "hin", "15e4fb0a394be4438319f1d6955d1aea226e2a8c5ad38798b23b76ae43d742ed"),
    ("id", "ind", "4f03cd70cba071f746eacd3ebf6b60fd5a8377ce18b4cc52edec6721f05f352a"),
    ("zh", "cmn", "965d033966fcd186c89741ad49ab4b0a0b2bbd33e02666635ff3b2be23c1ac1f"),
    ("ko", "kor", "e550c84184ec35b1a0dab3154284719511a21746e53c40f46eb6ab08179e9188"),
)

ROWS = (
    moderation_corpus(
        "told_br",
        "Brazilian tweets, with shares of votes for swearing, insult and hate",
        Credit("ToLD-Br", "Leite et al. 2020", "CC BY-SA 4.0"),
        files_on_github(
            "told_br",
            "JAugusto97/ToLD-Br@7804082d06a42b791c456b37a8a80ed9b731198c",
            {
                "ToLD-BR.csv": "a905b90d5886b9c80d737aa26c41dd29077155f23b9b857080634a78f8203c90",
            },
        ),
        language_readers.told_br,
        language="pt",
    ),
    moderation_corpus(
        "tupy",
        "Brazilian tweets: aggressive or hateful, and against whom",
        Credit("TuPy", "Oliveira et al. 2023", "MIT"),
        files_on_github(
            "tupy",
            "Silly-Machine/TuPy-Dataset@0414548a06fa50a6ab85329c7583b01d14b4b453:tupy datasets",
            {
                "tupy_dummy_vote.csv": (
                    "f855ca4343e31a99c1cb1d63c80c2499db0bd4c0bcfbba44ee52399915082aa4"
                ),
            },
        ),
        language_readers.tupy,
        language="pt",
    ),
    moderation_corpus(
        "offenseval_tr",
        "Turkish tweets, offensive or not",
        Credit("OffensEval 2020 Turkish", "Çöltekin 2020", "CC BY 2.0"),
        files_on_github(
            "offenseval_tr",
            "Nickisdope/11785_Baseline_Implementation@284e7696fa58705f3dce6020049b731d2ac8d04e",
            {
                "offenseval-tr-training-v1.tsv": (
                    "175020a4fe84dbd0a05e8b54b77d7c79e67c80e66767cc0e43ef37c64b1902f6"
                ),
                "offenseval-tr-testset-v1.tsv": (
                    "43d96cc7764d9a6c81206091bc625a3026c9fce21688866ec13127231615689f"
                ),
                "offenseval-tr-labela-v1.tsv": (
                    "ae9b0837e948c3d9c3a147d2a415989a4940a7756d5821b3289276574941c9e3"
                ),
            },
        ),
        language_readers.offenseval_tr,
        language="tr",
    ),
    moderation_corpus(
        "cold",
        "Chinese posts on race, gender and region, offensive or not",
        Credit("COLD", "Deng et al. 2022", "Apache-2.0"),
        files_on_github(
            "cold",
            "thu-coai/COLDataset@a0c55a945497ab58e94aef491180e1cf88ffb864:COLDataset",
            {
                "train.csv": "16ca7955bdcaf90f5d8ac39e51eb3eda15320caa1e730ed45cb5e8ca8cd0d5e8",
                "dev.csv": "28e67a26815aa1852449ba06919e51c07060d146e2bd23101cc0137a0ff94b7c",
                "test.csv": "b06d31481f0d558b6dc8140408938abe8dba8083cd9976b4ba8f5c837fbe78ed",
            },
        ),
        language_readers.cold,
        language="zh",
    ),
    moderation_corpus(
        "kmhas",
        "Korean news comments: swearing, and seven types of hate",
        Credit("K-MHaS", "Lee et al. 2022", "CC BY-SA 4.0"),
        files_on_github(
            "kmhas",
            "adlnlp/K-MHaS@ec7a7e775d650b825872f6f538fc717822cdfc1a:data",
            {
                "kmhas_valid.txt": (
                    "cb0df9e3cd665125b554d4c5e6f48b0801d5535ead51269134de5b85ae469c18"
                ),
                "kmhas_test.txt": (
                    "9eaf470ee12c445817301d58672349500d6759516a730e879d36d6de17a2051a"
                ),
            },
        ),
        language_readers.kmhas,
        language="ko",
    ),
    moderation_corpus(
        "beep",
        "Korean news comments: hateful, offensive or neither",
        Credit("BEEP!", "Moon et al. 2020", "CC BY-SA 4.0"),
        files_on_github(
            "beep",
            "kocohub/korean-hate-speech@f8d05dce2b22007bb149e5139c0060c68ad8f94b:labeled",
            {
                "train.tsv": "ebebacdcd023af2c4acc8c0a37695fb6433ac04fc009feff8f222724e303a5a9",
                "dev.tsv": "232b615d6e359a9d31dfb8370f32e1733dc5bb3f9c5430d34d7fcc7ba4b7e8ef",
            },
        ),
        language_readers.beep,
        language="ko",
    ),
    moderation_corpus(
        "gahd",
        "German posts that fooled classifiers, hateful or not",
        Credit("GAHD", "Goldzycher et al. 2024", "CC BY 4.0"),
        files_on_github(
            "gahd",
            "jagol/gahd@2a4e919d5208d99a885824c63583d898d02ca1a1",
            {
                "gahd_disaggregated.csv": (
                    "e9cf8c06c572419a127f868bc45d41e00a0c0e04fe35b5f1ad9dc6e514f3703c"
                ),
            },
        ),
        language_readers.gahd,
        language="de",
    ),
    moderation_corpus(
        "germeval2018",
        "German tweets: swearing, insult, abuse or none",
        Credit("GermEval 2018", "Wiegand et al. 2018", "CC BY 4.0"),
        files_on_github(
            "germeval2018",
            "uds-lsv/GermEval-2018-Data@9877472d39523effd54cd079b4c61157ed141508",
            {
                "germeval2018.training.txt": (
                    "0f88c63a344e1ab69c5407aa539d1612cd82a96b51ebd6bd613dc70ff9fef03e"
                ),
                "germeval2018.test.txt": (
                    "45f31510b305d080a933d4087b8d34f7a5e4087141718955b90357ca730074f2"
                ),
            },
        ),
        language_readers.germeval2018,
        language="de",
    ),
    *(
        moderation_corpus(
            f"mlma_{code}",
            f"{language} tweets, hostile or not, with noisy labels",
            Credit("MLMA", "Ousidhoum et al. 2019", "MIT"),
            files_on_github(
                "mlma",
                "HKUST-KnowComp/MLMA_hate_speech@479836984aebfbd8a0270ca92018980f745e4c44",
                {
                    "hate_speech_mlma.zip": (
                        "56db7efb1b64a2570f63d0cdb48d119c5e32eccff13f3c22bf17a4331956dc43"
                    ),
                },
            ),
            functools.partial(language_readers.mlma, code),
            language=code,
        )
        for code, language in (("ar", "Arabic"), ("fr", "French"))
    ),
    moderation_corpus(
        "mpold",
        "Arabic news comments: offensive, vulgar or hateful",
        Credit("MPOLD", "Chowdhury et al. 2020", "Apache-2.0"),
        files_on_github(
            "mpold",
            "shammur/Arabic-Offensive-Multi-Platform-SocialMedia-Comment-Dataset"
            "@7c5a7d23ac03adffedc907ea4a3aef5f01375c5c:data",
            {
                "Arabic_offensive_comment_detection_annotation_4000_selected.xlsx": (
                    "5d23b0865cec1a2e5c86715e32540edb9d68fd896dc318db26925ad62832409d"
                ),
            },
        ),
        language_readers.mpold,
        language="ar",
    ),
    moderation_corpus(
        "uli_hi",
        "Hindi posts: aggression, and abuse for gender",
        Credit("Uli", "Arora et al. 2024", "CC BY 4.0"),
        files_on_github(
            "uli_hi",
            "tattle-made/uli_dataset@4031ff80e4a0852ba6c982b4833b28909be01f52",
            {
                "training/train_hi_l1.csv": (
                    "b2494309d512cd888e60d0e5fa537c197bc2971e83b70ed6cbd9146180272747"
                ),
                "training/train_hi_l3.csv": (
                    "cc2e2adfcf25f8e5f77245cc2ccac6b6cc0473e3e390ef2bf135b6664375a5af"
                ),
                "testing/test_hi_l1.csv": (
                    "abdc157050d6b7d8750931a6b6c3ac50188ac254803dde9184d827944f3b8174"
                ),
                "testing/test_hi_l3.csv": (
                    "4c604d4f4bf03dcaa60ea918038622ad479f4b0f3e83d844396802fa3995e9bc"
                ),
            },
        ),
        language_readers.uli_hi,
        language="hi",
    ),
    moderation_corpus(
        "ru_distorted",
        "Russian comments, toxic or not, some in disguised spelling",
        Credit("Russian distorted toxicity", "Gorbunova 2022", "MIT"),
        files_on_github(
            "ru_distorted",
            "alla-g/toxicity-detection-thesis"
            "@651159350f42fef6187c87af732835d46b1ccf60:toxicity_corpus",
            {
                "russian_distorted_toxicity.tsv": (
                    "f03081abd6bd32908a83054f0bc8ab6dc9adb66c2f0bc0a42ffad283ddf637ea"
                ),
            },
        ),
        language_readers.ru_distorted,
        language="ru",
    ),
    moderation_corpus(
        "toxifrench",
        "French forum posts, toxic or not",
        Credit("ToxiFrench", "Delaval et al. 2025", "MIT"),
        files_on_github(
            "toxifrench",
            "AxelDlv00/ToxiFrench@b93ad5bcc18a742cbd68ab6d1c788caddb01bfe6:data/Benchmark",
            {
                "ToxiFrenchBalanced.csv": (
                    "1aa73b9878fe62f90459e277dc7d15d04a12dba61a48f2b6d154f5c33538828f"
                ),
            },
        ),
        language_readers.toxifrench,
        language="fr",
    ),
    *(
        moderation_corpus(
            f"tatoeba_{language}",
            f"Everyday sentences in the language {language}, presumed harmless",
            Credit("Tatoeba", "Tatoeba's contributors", "CC BY 2.0 FR"),
            files_on_github(
                "tatoeba",
                "facebookresearch/LASER@74bc6ae7ffb7cba670fe0f428d0ede9f666fb821:data/tatoeba/v1",
                {f"tatoeba.{code}-eng.{code}": checksum},
            ),
            readers.tatoeba,
            language=language,
        )
        for language, code, checksum in _TATOEBA
    ),
)
