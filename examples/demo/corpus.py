"""Write a synthetic, noisy, line-aligned corpus in English, German, French and Spanish.

Usage: python corpus.py FOLDER
"""

import itertools
import random
import sys
from pathlib import Path

LANGUAGES = ("en", "de", "fr", "es")
WHO = """
The teacher | Der Lehrer | Le professeur | El maestro
The old woman | Die alte Frau | La vieille femme | La mujer mayor
My brother | Mein Bruder | Mon frère | Mi hermano
Our neighbour | Unser Nachbar | Notre voisin | Nuestro vecino
The little girl | Das kleine Mädchen | La petite fille | La niña pequeña
A young doctor | Ein junger Arzt | Un jeune médecin | Un médico joven
The farmer | Der Bauer | Le fermier | El granjero
Your sister | Deine Schwester | Ta sœur | Tu hermana
"""
DOES = """
buys | kauft | achète | compra
sells | verkauft | vend | vende
finds | findet | trouve | encuentra
paints | malt | peint | pinta
hides | versteckt | cache | esconde
cleans | putzt | nettoie | limpia
"""
WHAT = """
a red bicycle | ein rotes Fahrrad | un vélo rouge | una bicicleta roja
two wooden chairs | zwei Holzstühle | deux chaises en bois | dos sillas de madera
the broken clock | die kaputte Uhr | l'horloge cassée | el reloj roto
a small boat | ein kleines Boot | un petit bateau | un barco pequeño
the green bottles | die grünen Flaschen | les bouteilles vertes | las botellas verdes
a heavy suitcase | einen schweren Koffer | une valise lourde | una maleta pesada
three keys | drei Schlüssel | trois clés | tres llaves
the new shoes | die neuen Schuhe | les nouvelles chaussures | los zapatos nuevos
"""
WHERE = """
in the garden | im Garten | dans le jardin | en el jardín
behind the church | hinter der Kirche | derrière l'église | detrás de la iglesia
at the market | auf dem Markt | au marché | en el mercado
near the station | am Bahnhof | près de la gare | cerca de la estación
under the bridge | unter der Brücke | sous le pont | debajo del puente
after work | nach der Arbeit | après le travail | después del trabajo
"""
NOISE = 0.08  # of the training lines become English: half copies, half other sentences
HELD_OUT = 50  # lines for validation, and as many for the test


def sentences() -> list[list[str]]:
    """Every sentence of the template, in each language."""
    slots = [[line.split(" | ") for line in slot.strip().split("\n")] for slot in (WHO, DOES, WHAT, WHERE)]
    return [[" ".join(own) + "." for own in zip(*parts, strict=True)] for parts in itertools.product(*slots)]


def main(folder: Path) -> None:
    generator = random.Random(1)
    lines = sentences()
    generator.shuffle(lines)
    parts = {"test": lines[:HELD_OUT], "val": lines[HELD_OUT : 2 * HELD_OUT], "train": lines[2 * HELD_OUT :]}
    for line in parts["train"]:
        for column in range(1, len(LANGUAGES)):
            if generator.random() < NOISE:
                line[column] = generator.choice([line, generator.choice(parts["train"])])[0]
    folder.mkdir(parents=True, exist_ok=True)
    for name, own in parts.items():
        for column, language in enumerate(LANGUAGES):
            (folder / f"{name}.{language}").write_text("".join(line[column] + "\n" for line in own), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
