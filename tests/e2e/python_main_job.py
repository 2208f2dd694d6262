"""Uses an installed Python client as its manual does, and prints where it was found."""

import sys

import nsnt
import pandas as pd
from nsnt.sklearn import NsntClassifier
from sklearn import __version__ as sklearn_version
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeRegressor

loans = pd.read_csv(sys.argv[1])
features = loans.drop(columns=["defaulted", "rate", "grade"])
with nsnt.Client() as client:
    model = client.train("installed", features, loans.defaulted, max_leaves=4)
    predicted = client.predict(model, features).prediction
    assert (predicted == loans.defaulted).mean() > 0.75
    explanation = client.explain(model, features.head(1))[0]
    assert explanation.prediction == predicted[0] and explanation.rule.text

    estimator = NsntClassifier(client, kind="cart", max_leaves=8)
    assert (
        cross_val_score(estimator, features, loans.defaulted, cv=2, scoring="roc_auc").min() > 0.7
    )

    numbers = features.drop(columns="region")
    if sklearn_version.startswith("1.2."):  # Its trees take no gaps.
        numbers = numbers.fillna(0)
    tree = DecisionTreeRegressor(random_state=0).fit(numbers, loans.rate)
    imported = client.import_sklearn("imported", tree)
    assert client.predict(imported, numbers).prediction.tolist() == tree.predict(numbers).tolist()
print(nsnt.__file__)
