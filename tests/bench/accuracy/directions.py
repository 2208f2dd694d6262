"""The directions that a lender would ask for: 1 where risk rises with a column, else -1."""

_HELOC_SAFER = """ExternalRiskEstimate MSinceOldestTradeOpen MSinceMostRecentTradeOpen
    AverageMInFile NumSatisfactoryTrades PercentTradesNeverDelq"""
_HELOC_RISKIER = """NumTrades60Ever2DerogPubRec NumTrades90Ever2DerogPubRec NumTradesOpeninLast12M
    NumInqLast6M NumInqLast6Mexcl7days NetFractionRevolvingBurden NetFractionInstallBurden
    NumBank2NatlTradesWHighUtilization"""

# Left free in heloc: the months since a delinquency or inquiry, whose code -7 means "never".
DIRECTIONS = {
    "heloc": dict.fromkeys(_HELOC_SAFER.split(), -1) | dict.fromkeys(_HELOC_RISKIER.split(), 1),
    "credit-card-default": {"LIMIT_BAL": -1}
    | {f"PAY_{month}": 1 for month in (0, 2, 3, 4, 5, 6)}
    | {f"PAY_AMT{month}": -1 for month in range(1, 7)},
}

# The special codes of the columns above.
SPECIAL_CODES = {"heloc": (-9, -8)}
