"""Tell what kind of question a person has asked."""
