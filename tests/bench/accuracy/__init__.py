"""The accuracy benchmark: nsnt, through a real server, beside XGBoost and a random forest."""
